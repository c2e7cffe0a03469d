import java.lang.reflect.Method;
import java.util.concurrent.CountDownLatch;

/** Objects that only the stacks of parked virtual threads hold. Needs JDK 21. Argument: how many threads. */
public class Parked {
    static final class Local { Object payload; }
    static final class Nested { Object payload; }

    /** Escapes nowhere, so the JIT compiler may leave only its field in the frame. */
    static final class Wrapper { Local local; }

    static Thread[] threads;
    static volatile Object sink;

    static Thread start(Runnable work) {
        try {
            Method start = Thread.class.getMethod("startVirtualThread", Runnable.class);
            return (Thread) start.invoke(null, work);
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    static void awaitParked(Thread thread) {
        while (thread.getState() != Thread.State.WAITING) Thread.yield();
    }

    public static void main(String[] args) throws Exception {
        threads = new Thread[Integer.parseInt(args[0])];
        CountDownLatch holding = new CountDownLatch(threads.length + 1);
        for (int i = 0; i < threads.length; i++) {
            // A collection rewrites the frames that it finds, so both forms occur.
            if (i == threads.length / 2) System.gc();
            threads[i] = start(() -> {
                Wrapper wrapper = new Wrapper();
                sink = wrapper.local = new Local();
                sink = null;
                wrapper.local.payload = new byte[64];
                Console.holdForever(wrapper, holding);
            });
        }
        // Where the JDK does not track virtual threads, only the outer one's stack leads to the inner one.
        Thread outer = start(() -> {
            Thread inner = start(() -> Console.holdForever(new Nested(), new CountDownLatch(1)));
            awaitParked(inner);
            Console.holdForever(inner, holding);
        });
        holding.await();
        awaitParked(outer);
        for (Thread thread : threads) awaitParked(thread);
        Console.watchStalls();
        Console.serve(line -> outer.isAlive() ? Console.takeLongestStall() : "gone");
    }
}
