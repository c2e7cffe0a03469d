import java.io.ByteArrayOutputStream;
import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.nio.ByteBuffer;
import java.util.AbstractMap;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.Timer;
import java.util.TimerTask;
import java.util.WeakHashMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.zip.Deflater;

/** Leaks for which the start of the shortest path is the wrong thing to blame. Arguments and lines name them. */
public class Verdicts {
    static final class Session {
        final byte[] state = new byte[1000];
    }

    static final class Manager {
        final Map<String, Session> sessions = new ConcurrentHashMap<>();
    }

    static final class Payments {
        final ScheduledExecutorService deadlines = Executors.newScheduledThreadPool(2);
        final Timer reminders = new Timer(true);
    }

    static final class Reminder extends TimerTask {
        final byte[] text = new byte[400];

        @Override
        public void run() {}
    }

    static final class Server {
        final Payments payments = new Payments();
        final ScheduledExecutorService health = Executors.newScheduledThreadPool(1);
    }

    static final class Page {
        final byte[] pixels = new byte[10_000];
    }

    static final class Layout {
        Page page;
    }

    static final class Handle {
        @Override
        @SuppressWarnings({"deprecation", "removal"})
        protected void finalize() {
            synchronized (OPEN) {
                OPEN.notifyAll();
            }
        }
    }

    /** As a library's cache is: a wrapper, around a map with segments. */
    static final class Segmented extends AbstractMap<Integer, Session> {
        static final class Segment {
            final Session[] table = new Session[5000];
            int count;
        }

        static final class Wrapper {
            final Segmented delegate = new Segmented();
        }

        final Segment[] segments = {new Segment(), new Segment(), new Segment(), new Segment()};

        @Override
        public Set<Map.Entry<Integer, Session>> entrySet() {
            return Collections.emptySet();
        }
    }

    static final class Tenant {
        final String name;
        final String apiToken = "hunter2";
        final List<Event> pending = Collections.synchronizedList(new ArrayList<>());

        Tenant(String name) {
            this.name = name;
        }
    }

    static final class Event {
        final byte[] detail = new byte[200];
    }

    static final class Chunk {
        ByteBuffer memory;
    }

    static final ThreadLocal<ByteArrayOutputStream> RENDER = ThreadLocal.withInitial(ByteArrayOutputStream::new);
    static final ThreadLocal<StringBuilder> LOG = ThreadLocal.withInitial(StringBuilder::new);
    static final Map<Page, Layout> LAYOUTS = new WeakHashMap<>();
    static final List<Handle> OPEN = new ArrayList<>();
    static final Map<String, Tenant> TENANTS = new HashMap<>();
    static final List<Object> ARENA = new ArrayList<>();
    static final Map<Object, Object> CONTEXTS = new HashMap<>();
    static final Map<String, byte[]> API_TOKENS = new HashMap<>();
    static Manager first;
    static Manager second;
    static Server server;
    static Segmented.Wrapper cache;
    static ExecutorService requests;

    static Manager manager() {
        Manager manager = new Manager();
        for (int i = 0; i < 20_000; i++) manager.sessions.put("session-" + i, new Session());
        manager.sessions.values(); // The view refers back to the map.
        return manager;
    }

    static void render() throws InterruptedException {
        ExecutorService pool = Executors.newFixedThreadPool(40);
        CountDownLatch done = new CountDownLatch(40);
        for (int i = 0; i < 40; i++) {
            pool.execute(() -> {
                RENDER.get().write(new byte[500_000], 0, 500_000);
                LOG.get().setLength(10_000);
                done.countDown();
            });
        }
        done.await();
    }

    static void awaitBackend(CountDownLatch parked) {
        Console.holdForever(new byte[2000], parked);
    }

    static void parkVirtualThreads() throws ReflectiveOperationException, InterruptedException {
        requests = (ExecutorService) Executors.class.getMethod("newVirtualThreadPerTaskExecutor").invoke(null);
        CountDownLatch parked = new CountDownLatch(10_000);
        for (int i = 0; i < 10_000; i++) requests.execute(() -> awaitBackend(parked));
        parked.await();
    }

    /** As Netty does on JDK 8: the buffers have no cleaner. */
    static void wrapNativeMemory() throws ReflectiveOperationException {
        Class<?> unsafe = Class.forName("sun.misc.Unsafe");
        Field instance = unsafe.getDeclaredField("theUnsafe");
        instance.setAccessible(true);
        Constructor<?> wrap = Class.forName("java.nio.DirectByteBuffer").getDeclaredConstructor(long.class, int.class);
        wrap.setAccessible(true);
        for (int i = 0; i < 4; i++) {
            Chunk chunk = new Chunk();
            Object address = unsafe.getMethod("allocateMemory", long.class).invoke(instance.get(null), 16L << 20);
            chunk.memory = (ByteBuffer) wrap.newInstance(address, 16 << 20);
            Collections.addAll(ARENA, chunk, chunk.memory.slice(), wrap.newInstance(address, 1 << 20));
        }
    }

    static void holdLoaderTwice() throws ReflectiveOperationException {
        Object plugin = Redeployer.deploy("Plugin").getConstructor().newInstance();
        Thread poller = new Poller(plugin);
        poller.setContextClassLoader(plugin.getClass().getClassLoader());
        poller.start();
    }

    static final class Poller extends Thread {
        final Object callback;

        Poller(Object callback) {
            super("poller");
            this.callback = callback;
        }

        @Override
        public void run() {
            while (true) LockSupport.park();
        }
    }

    static void leak(String kind) throws ReflectiveOperationException, InterruptedException {
        switch (kind) {
            case "sessions": CONTEXTS.put("context", new Object[] {manager()}); break;
            case "two-statics": first = second = manager(); break;
            case "loader": holdLoaderTwice(); break;
            case "cancelled":
                server = new Server();
                server.health.scheduleAtFixedRate(() -> {}, 1, 1, TimeUnit.HOURS);
                server.payments.deadlines.schedule(() -> {}, 1, TimeUnit.HOURS);
                for (int i = 0; i < 100_000; i++) server.payments.deadlines.schedule(() -> {}, 1, TimeUnit.DAYS).cancel(false);
                break;
            case "timer":
                server = new Server();
                for (int i = 0; i < 20_000; i++) server.payments.reminders.schedule(new Reminder(), 86_400_000L);
                break;
            case "render": render(); break;
            case "weak":
                for (int i = 0; i < 1000; i++) {
                    Layout layout = new Layout();
                    LAYOUTS.put(layout.page = new Page(), layout);
                }
                break;
            case "finalizers":
                for (int i = 0; i < 200_000; i++) OPEN.add(new Handle());
                break;
            case "segments":
                cache = new Segmented.Wrapper();
                for (Segmented.Segment segment : cache.delegate.segments) {
                    while (segment.count < segment.table.length) segment.table[segment.count++] = new Session();
                }
                break;
            case "tenants":
                for (int i = 0; i < 50; i++) TENANTS.computeIfAbsent("tenant-" + i, Tenant::new);
                for (int i = 0; i < 4000; i++) TENANTS.get("tenant-17").pending.add(new Event());
                break;
            case "secrets":
                TENANTS.put("odd", new Tenant("a \"b\"\u001b" + String.join("", Collections.nCopies(200, "x"))));
                for (int i = 0; i < 200; i++) API_TOKENS.put("hunter2-" + i, new byte[i == 0 ? 1_000_000 : 1]);
                break;
            case "virtual": parkVirtualThreads(); break;
            case "chunks": wrapNativeMemory(); break;
            case "deflaters":
                for (int i = 0; i < 200; i++) ARENA.add(new Deflater());
                break;
            case "gc": System.gc(); break;
            default: throw new IllegalArgumentException(kind);
        }
    }

    public static void main(String[] args) throws Exception {
        for (String kind : args) leak(kind);
        Console.serve(line -> {
            try {
                leak(line);
                return "done";
            } catch (ReflectiveOperationException | InterruptedException failure) {
                throw new IllegalStateException(failure);
            }
        });
    }
}
