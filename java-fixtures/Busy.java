import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;
import java.util.HashMap;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.LongAdder;
import java.util.concurrent.locks.LockSupport;
import java.util.zip.Deflater;

/**
 * A JVM at work, around exactly 1,000 markers. Arguments: how many sessions to keep, then any of "allocate"
 * (at full speed), "paced" (about 200 MB a second), "threads", "deep", "unload", "critical", "collect" and "virtual".
 * Answers "work" with the units of work done so far, and any other line with the longest stall. "stop compressing"
 * ends the load "critical".
 */
public class Busy {
    static final class Marker { final byte[] payload = new byte[64]; }
    static final class Session { Object request = new byte[16]; }

    static final Marker[] MARKERS = new Marker[1000];
    static final Map<Integer, Session> SESSIONS = new HashMap<>();
    static final LongAdder WORK = new LongAdder();
    static volatile Object sink;
    static volatile boolean compresses = true;

    /** One unit of work makes about 200 KB of garbage, and writes to one session that is picked at random. */
    static void serveRequests(long nanosPerUnit) {
        Random random = new Random(1);
        for (long due = System.nanoTime(); ; due += nanosPerUnit) {
            for (int i = 0; i < 1000; i++) sink = new byte[184];
            SESSIONS.get(random.nextInt(SESSIONS.size())).request = new byte[16];
            int marker = random.nextInt(MARKERS.length - 1);
            Marker moved = MARKERS[marker]; // For a moment, only this frame holds it.
            MARKERS[marker] = MARKERS[marker + 1];
            MARKERS[marker + 1] = moved;
            WORK.increment();
            if (nanosPerUnit > 0) LockSupport.parkNanos(due - System.nanoTime());
        }
    }

    /** Deflater holds its arrays in JNI critical sections. */
    static void compress() {
        if (!compresses) return;
        byte[] input = new byte[1 << 16];
        new Random(1).nextBytes(input);
        Deflater deflater = new Deflater();
        deflater.setInput(input);
        deflater.finish();
        while (!deflater.finished()) deflater.deflate(new byte[1 << 16]);
        deflater.end();
    }

    static void repeat(String name, long pauseMillis, Runnable step) {
        Console.daemon(name, () -> {
            while (true) {
                step.run();
                LockSupport.parkNanos(pauseMillis * 1_000_000);
            }
        });
    }

    static void start(String load) throws InterruptedException {
        switch (load) {
            case "allocate": Console.daemon(load, () -> serveRequests(0)); break;
            case "paced": Console.daemon(load, () -> serveRequests(1_000_000)); break;
            case "unload": repeat(load, 5, () -> sink = Forge.instance(Forge.define("Brief", "field"), null)); break;
            case "critical": repeat(load, 5, Busy::compress); break;
            case "collect": repeat(load, 150, System::gc); break;
            case "virtual": repeat(load, 2, () -> Parked.start(() -> LockSupport.parkNanos(100_000_000))); break;
            case "deep": DeepWork.start(200, 100); break;
            case "relay": Relay.start(1); break;
            case "threads":
                CountDownLatch holding = new CountDownLatch(500);
                for (int i = 0; i < 500; i++) Console.daemon("idle-" + i, () -> Console.holdForever(new Object(), holding));
                holding.await();
                break;
            default: throw new IllegalArgumentException("unknown load: " + load);
        }
    }

    /** Their milliseconds and their number. */
    static String collections() {
        long millis = 0;
        long count = 0;
        for (GarbageCollectorMXBean collector : ManagementFactory.getGarbageCollectorMXBeans()) {
            millis += collector.getCollectionTime();
            count += collector.getCollectionCount();
        }
        return millis + " " + count;
    }

    public static void main(String[] args) throws Exception {
        for (int i = 0; i < MARKERS.length; i++) MARKERS[i] = new Marker();
        for (int i = Integer.parseInt(args[0]); i-- > 0; ) SESSIONS.put(i, new Session());
        for (int i = 1; i < args.length; i++) start(args[i]);
        Console.watchStalls();
        Console.serve(line -> {
            if (line.equals("stop compressing")) compresses = false;
            return line.equals("work") ? WORK.toString() : line.equals("gc") ? collections() : Console.takeLongestStall();
        });
    }
}
