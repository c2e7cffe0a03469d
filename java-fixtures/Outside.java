import java.io.File;
import java.io.RandomAccessFile;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.nio.ByteBuffer;
import java.nio.MappedByteBuffer;
import java.nio.channels.FileChannel;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.zip.Deflater;

/** Uses up memory in ways that the live heap does not show. Each argument, and each line of input, names one. */
public class Outside {
    static final List<Object> KEPT = Collections.synchronizedList(new ArrayList<>());
    static final List<byte[]> TILES = new ArrayList<>();
    static final List<Deflater> STREAMS = new ArrayList<>();
    static final List<Page> PAGES = new ArrayList<>();
    static MappedByteBuffer index;
    static long[] table;

    static final class Page {
        final long address = allocate(40_000);
    }

    private static Object unsafe;
    private static Method allocateMemory;
    private static Method setMemory;
    private static Method putLong;

    static long allocate(long bytes) {
        try {
            if (unsafe == null) {
                Class<?> type = Class.forName("sun.misc.Unsafe");
                Field field = type.getDeclaredField("theUnsafe");
                field.setAccessible(true);
                unsafe = field.get(null);
                allocateMemory = type.getMethod("allocateMemory", long.class);
                setMemory = type.getMethod("setMemory", long.class, long.class, byte.class);
                putLong = type.getMethod("putLong", long.class, long.class);
            }
            long address = (Long) allocateMemory.invoke(unsafe, bytes);
            setMemory.invoke(unsafe, address, bytes, (byte) 1);
            return address;
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException(e);
        }
    }

    static Deflater stream() {
        Deflater deflater = new Deflater(1);
        deflater.setInput(new byte[70_000]);
        deflater.deflate(new byte[1000]);
        return deflater;
    }

    /** Frees much, below one block that stays. */
    static void burst() {
        List<Deflater> streams = new ArrayList<>();
        for (int i = 0; i < 80; i++) streams.add(stream());
        KEPT.add(ByteBuffer.allocateDirect(70_000));
        for (Deflater each : streams) each.end();
    }

    static byte[] readFrame(int length) {
        return new byte[length];
    }

    static void descend(int depth, CountDownLatch holding) {
        if (depth == 0) Console.holdForever(null, holding);
        descend(depth - 1, holding);
    }

    /** A tree of small blocks, scattered over malloc's memory. */
    static void scatter(int count) throws ReflectiveOperationException {
        long[] nodes = new long[count];
        java.util.Random random = new java.util.Random(1);
        for (int i = 0; i < count; i++) {
            int other = random.nextInt(i + 1);
            nodes[i] = nodes[other];
            nodes[other] = allocate(40);
        }
        for (int i = 1; i < count; i++) putLong.invoke(unsafe, nodes[(i - 1) / 2] + 8 * (i % 2), nodes[i]);
        table = new long[] {nodes[0]};
    }

    static String use(String way) throws Exception {
        switch (way) {
            case "streams":
                for (int i = 0; i < 1000; i++) STREAMS.add(stream());
                break;
            case "dead-streams":
                for (int i = 0; i < 200; i++) new Deflater();
                break;
            case "pages":
                for (int i = 0; i < 2500; i++) PAGES.add(new Page());
                break;
            case "table":
                table = new long[1000];
                for (int i = 0; i < table.length; i++) table[i] = allocate(24_000);
                break;
            case "dropped":
                for (int i = 0; i < 2000; i++) allocate(56_000);
                break;
            case "ends":
                // Each record is a full vector, whose end may be the start of a block that is dropped.
                table = new long[3000];
                for (int i = 0; i < table.length; i++) {
                    long elements = allocate(8192);
                    allocate(8192);
                    table[i] = allocate(24);
                    for (int k = 0; k < 3; k++) putLong.invoke(unsafe, table[i] + 8 * k, elements + (k == 0 ? 0 : 8192));
                }
                break;
            case "dead-pages":
                for (int i = 0; i < 500; i++) new Page();
                break;
            case "scattered":
                scatter(10_000_000);
                break;
            case "buffers":
                for (int i = 0; i < 60; i++) KEPT.add(ByteBuffer.allocateDirect(1 << 20));
                break;
            case "bursts":
            case "writers":
                ExecutorService pool = Executors.newFixedThreadPool(24);
                for (int i = 0; i < 24; i++) {
                    pool.submit(() -> {
                        if (way.equals("bursts")) burst();
                        try (RandomAccessFile sink = new RandomAccessFile("/dev/null", "rw")) {
                            return way.equals("bursts") ? 0 : sink.getChannel().write(ByteBuffer.allocate(5 << 20));
                        }
                    }).get();
                }
                break;
            case "file":
                try (RandomAccessFile file = new RandomAccessFile(new File("index.bin"), "rw")) {
                    file.setLength(150 << 20);
                    index = file.getChannel().map(FileChannel.MapMode.READ_ONLY, 0, file.length());
                    index.load();
                }
                break;
            case "threads":
                CountDownLatch holding = new CountDownLatch(400);
                for (int i = 0; i < 400; i++) Console.daemon("deep-" + i, () -> descend(3500, holding));
                holding.await();
                break;
            case "tiles":
                for (int i = 0; i < 350; i++) TILES.add(new byte[530_000]);
                break;
            case "ballast":
                for (int i = 0; i < 12 * 1024 * 16; i++) TILES.add(new byte[65_000]);
                break;
            case "frame":
                readFrame(350_000_000);
                break;
            case "churn":
                for (int round = 0; round < 30; round++) {
                    List<byte[]> batch = new ArrayList<>();
                    for (int i = 0; i < 5000; i++) batch.add(new byte[16_000]);
                }
                break;
            default:
                throw new IllegalArgumentException(way);
        }
        return "done";
    }

    static String attempt(String way) {
        try {
            return use(way);
        } catch (OutOfMemoryError e) {
            TILES.clear();
            return "out of memory";
        } catch (Exception e) {
            throw new IllegalStateException(e);
        }
    }

    public static void main(String[] arguments) throws Exception {
        for (String way : arguments) use(way);
        Console.serve(Outside::attempt);
    }
}
