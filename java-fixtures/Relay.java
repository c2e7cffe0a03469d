import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.RandomAccessFile;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.Array;
import java.lang.reflect.Method;
import java.util.Random;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.concurrent.locks.LockSupport;

/**
 * Busy threads that pass exactly 24 batons around, so that each is often held by nothing but a result, an exception,
 * an argument, a monitor or an operand. Three more objects and an array are held in such ways for good, and some dead ones lie in
 * variables. Run with -XX:CompileCommand=dontinline,Relay::far*. Argument: a seed.
 */
public class Relay {
    static final int BATONS = 24;
    static final int WAYS = 12;

    static final class Baton {
        synchronized Baton locked() { return farPass(this); }
    }

    static final class Held {
        synchronized void lockForever() { forever(); }
    }

    static final class Dead {}

    static final class Wrapper { Baton baton; }

    @SuppressWarnings("serial")
    static final class Carrier extends RuntimeException {
        final transient Baton baton;

        Carrier(Baton baton) {
            super(null, null, false, false);
            this.baton = baton;
        }
    }

    interface Leg { Baton run(Baton baton); }

    static final class NeverInitialised {
        static { forever(); }

        static void use(Object argument) { sink = argument; }
    }

    static final AtomicReferenceArray<Baton> SLOTS = new AtomicReferenceArray<>(BATONS);
    static final Leg[] LEGS = {baton -> baton, Relay::farPass, baton -> farPass(farPass(baton))};
    static final Method REFLECTED;
    static final MethodHandle HANDLE;
    static volatile Object sink;

    static {
        try {
            REFLECTED = Relay.class.getDeclaredMethod("farPass", Baton.class);
            HANDLE = MethodHandles.lookup().findStatic(Relay.class, "farPass", MethodType.methodType(Baton.class, Baton.class));
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    static Baton farTake(int slot) { return SLOTS.getAndSet(slot, null); }
    static Baton farPass(Baton baton) { return baton; }
    static void farThrow(Baton baton) { throw new Carrier(baton); }
    static Baton farFirst(Baton baton, int unused) { return baton; }
    static Baton farLast(long a, long b, long c, long d, long e, long f, long g, long h, Baton baton) { return baton; }
    static Baton farDeep(Baton baton, int frames) { return frames == 0 ? farFirst(baton, farRest()) : farDeep(baton, frames - 1); }

    /** A virtual thread leaves its frames in the heap here. */
    static int farRest() {
        Thread.yield();
        return 0;
    }

    static Baton farCarry(int slot, int way, int number) throws Throwable {
        switch (way) {
            case 0: return farPass(farTake(slot));
            case 1:
                try {
                    farThrow(farTake(slot));
                    throw new AssertionError();
                } catch (Carrier carrier) {
                    return carrier.baton;
                }
            case 2: return farTake(slot).locked();
            case 3: return farFirst(farTake(slot), farRest());
            case 4: return farLast(1, 2, 3, 4, 5, 6, 7, 8, farTake(slot));
            case 5: return (Baton) REFLECTED.invoke(null, farTake(slot));
            case 6: return (Baton) HANDLE.invokeExact(farTake(slot));
            case 7: return LEGS[number % LEGS.length].run(farTake(slot));
            case 8: return (Baton) Array.get(new Baton[] {farTake(slot)}, 0);
            case 9: return farDeep(farTake(slot), number % 40);
            case 10:
                Wrapper wrapper = new Wrapper();
                wrapper.baton = farTake(slot);
                farRest();
                return wrapper.baton;
            default:
                synchronized (LEGS) {
                    return farTake(slot);
                }
        }
    }

    static void run(int slot, Random random, CountDownLatch warm) {
        try {
            for (int round = 0; ; round++) {
                for (int i = 0, way = random.nextInt(WAYS); i < 200; i++) SLOTS.set(slot, farCarry(slot, way, i));
                if (round == 2 * WAYS) warm.countDown();
                // Enough rest for the other threads, and for a report.
                if (round % 4 == 0) LockSupport.parkNanos(1_000_000);
            }
        } catch (Throwable e) {
            throw new AssertionError(e);
        }
    }

    static int forever() {
        while (sink != LEGS) LockSupport.park();
        return 0;
    }

    static void keep(Object first, int second) { sink = first; }

    static void farWrite(OutputStream out, int bytes) {
        try {
            out.write(new byte[bytes]);
        } catch (IOException e) {
            throw new AssertionError(e);
        }
    }

    /** Returns once the thread's innermost frames show that method. */
    static void block(String method, Runnable work) {
        Thread thread = new Thread(work, "blocked in " + method);
        thread.setDaemon(true);
        thread.start();
        for (int seen = 0; seen < 20; LockSupport.parkNanos(1_000_000)) {
            StackTraceElement[] frames = thread.getStackTrace();
            seen = frames.length > 0 && frames[0].getMethodName().startsWith(method) ? seen + 1 : 0;
        }
    }

    static void holdByFramesAlone() throws IOException {
        block("park", () -> NeverInitialised.use(null));
        block("lambda", () -> NeverInitialised.use(new Held()));
        block("park", () -> keep(new Held(), forever()));
        block("park", () -> new Held().lockForever());
        block("park", () -> {
            Object unused = new Dead();
            sink = unused;
            sink = null;
            forever();
        });
        try (OutputStream nothing = new FileOutputStream("/dev/null")) {
            for (int i = 0; i < 30_000; i++) farWrite(nothing, 8); // Has it compiled.
        }
        // A pipe that nobody reads.
        if (new ProcessBuilder("mkfifo", "pipe").start().getInputStream().read() >= 0) throw new AssertionError();
        sink = new RandomAccessFile("pipe", "rw");
        OutputStream full = new FileOutputStream(((RandomAccessFile) sink).getFD());
        block("write", () -> farWrite(full, 3_000_000));
    }

    /** Without what holdByFramesAlone adds. */
    static void start(long seed) throws InterruptedException {
        boolean hasVirtualThreads = !System.getProperty("java.specification.version").matches("1\\.8|1[0-9]|20");
        CountDownLatch warm = new CountDownLatch(BATONS);
        for (int i = 0; i < BATONS; i++) {
            int slot = i;
            SLOTS.set(slot, new Baton());
            Runnable work = () -> run(slot, new Random(seed * BATONS + slot), warm);
            if (hasVirtualThreads && slot % 2 == 0) Parked.start(work);
            else Console.daemon("runner-" + slot, work);
        }
        warm.await();
    }

    public static void main(String[] args) throws Exception {
        holdByFramesAlone();
        start(Long.parseLong(args[0]));
        Console.serve(line -> line);
    }
}
