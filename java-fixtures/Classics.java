import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/** The classic leaks, each about 20 MB. The arguments name those to make. */
public class Classics {
    static final class Payload { final byte[] data = new byte[1000]; }

    static final class EventBus { final List<Runnable> listeners = new CopyOnWriteArrayList<>(); }

    static final class Window implements Runnable {
        final byte[] pixels = new byte[20_000];

        @Override
        public void run() {}
    }

    static final class Orders {
        final Map<Integer, Payload> byId = new java.util.HashMap<>();
        final List<Payload> audit = new LinkedList<>();
    }

    /** As a web server's threads are. */
    static final class TaskThread extends Thread {
        TaskThread(Runnable work) { super(work, "pool-1-thread-of-many"); }
    }

    static final Orders ORDERS = new Orders();
    static final Map<Integer, Payload> CACHE = new LinkedHashMap<>();
    static final Map<Integer, Payload> SORTED = new TreeMap<>();
    static final List<Payload> LINKED = new LinkedList<>();
    static final EventBus BUS = new EventBus();
    static final ThreadLocal<List<Payload>> CONTEXT = ThreadLocal.withInitial(ArrayList::new);
    static final List<Object> HOOKS = new ArrayList<>();
    static final List<ByteBuffer> VIEWS = new ArrayList<>();
    static ByteBuffer pool;
    static ByteBuffer freed;

    static void fill(List<Payload> list, int count) {
        for (int i = 0; i < count; i++) list.add(new Payload());
    }

    static void threadLocals(int threads) throws InterruptedException {
        ExecutorService workers = threads > 10
                ? Executors.newFixedThreadPool(threads, TaskThread::new) : Executors.newFixedThreadPool(threads);
        CountDownLatch done = new CountDownLatch(threads);
        for (int i = 0; i < threads; i++) {
            workers.execute(() -> {
                fill(CONTEXT.get(), 20_000 / threads);
                done.countDown();
            });
        }
        done.await();
    }

    static void queue() throws InterruptedException {
        ExecutorService mailer = Executors.newFixedThreadPool(1);
        CountDownLatch stuck = new CountDownLatch(1);
        mailer.execute(() -> Console.holdForever(null, stuck));
        stuck.await();
        for (int i = 0; i < 20_000; i++) {
            Payload mail = new Payload();
            mailer.execute(() -> System.out.println(mail));
        }
    }

    static void importRows(CountDownLatch holding) {
        List<Payload> rows = new ArrayList<>();
        fill(rows, 20_000);
        Console.holdForever(rows, holding);
    }

    static void local(String thread) throws InterruptedException {
        CountDownLatch holding = new CountDownLatch(1);
        Console.daemon(thread, () -> importRows(holding));
        holding.await();
    }

    /** 8 MiB held directly, and 3 MiB only through views. One buffer is held though it has been freed. */
    static void buffers() throws ReflectiveOperationException {
        pool = ByteBuffer.allocateDirect(8 << 20);
        for (int i = 0; i < 3; i++) {
            ByteBuffer buffer = ByteBuffer.allocateDirect(1 << 20);
            VIEWS.add(buffer.slice());
            VIEWS.add(buffer.duplicate());
            VIEWS.add(pool.slice());
        }
        freed = ByteBuffer.allocateDirect(16 << 20);
        if (System.getProperty("java.version").startsWith("1.8")) {
            Object cleaner = Class.forName("sun.nio.ch.DirectBuffer").getMethod("cleaner").invoke(freed);
            cleaner.getClass().getMethod("clean").invoke(cleaner);
        } else {
            Class<?> unsafe = Class.forName("sun.misc.Unsafe");
            java.lang.reflect.Field instance = unsafe.getDeclaredField("theUnsafe");
            instance.setAccessible(true);
            unsafe.getMethod("invokeCleaner", ByteBuffer.class).invoke(instance.get(null), freed);
        }
    }

    static void leak(String kind) throws Exception {
        switch (kind) {
            case "cache": for (int i = 0; i < 20_000; i++) CACHE.put(i, new Payload()); break;
            case "sorted": for (int i = 0; i < 20_000; i++) SORTED.put(i, new Payload()); break;
            case "linked": fill(LINKED, 20_000); break;
            case "twice":
                fill(ORDERS.audit, 20_000);
                for (Payload order : ORDERS.audit) ORDERS.byId.put(ORDERS.byId.size(), order);
                break;
            case "pollers":
                for (int i = 0; i < 5; i++) {
                    Thread poller = new Thread(() -> Console.holdForever(null, new CountDownLatch(1)), "poller");
                    poller.setContextClassLoader(Redeployer.deploy("Plugin").getConstructor().newInstance().getClass().getClassLoader());
                    poller.start();
                }
                break;
            case "listeners": for (int i = 0; i < 1000; i++) BUS.listeners.add(new Window()); break;
            case "threadlocals": threadLocals(4); break;
            case "threadlocals-wide": threadLocals(100); break;
            case "queue": queue(); break;
            case "local": local("importer"); break;
            case "hostile": local("</script><img src=x onerror=alert(1)>\"';\n\u001b[2J\\"); break;
            case "buffers": buffers(); break;
            case "loaders":
                for (int i = 0; i < 5; i++) HOOKS.add(Redeployer.deploy("Plugin").getConstructor().newInstance());
                break;
            default: throw new IllegalArgumentException(kind);
        }
    }

    public static void main(String[] args) throws Exception {
        for (String kind : args) leak(kind);
        Console.serve(line -> line);
    }
}
