import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.MethodHandles;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.LockSupport;

/**
 * Stacks that are in several parts: one with an upcall from qsort, and one of a running virtual thread that has left
 * most of its frames in the heap. Needs JDK 22, which runs it from its source.
 */
public class Layered {
    static final CountDownLatch THERE = new CountDownLatch(2);
    static volatile boolean spins = true;

    static int compare(MemorySegment left, MemorySegment right) {
        THERE.countDown();
        while (true) LockSupport.park();
    }

    static void sort() {
        try {
            Linker linker = Linker.nativeLinker();
            FunctionDescriptor order = FunctionDescriptor.of(ValueLayout.JAVA_INT, ValueLayout.ADDRESS, ValueLayout.ADDRESS);
            MemorySegment upcall = linker.upcallStub(
                    MethodHandles.lookup().findStatic(Layered.class, "compare", order.toMethodType()), order, Arena.global());
            FunctionDescriptor qsort =
                    FunctionDescriptor.ofVoid(ValueLayout.ADDRESS, ValueLayout.JAVA_LONG, ValueLayout.JAVA_LONG, ValueLayout.ADDRESS);
            linker.downcallHandle(linker.defaultLookup().find("qsort").orElseThrow(), qsort)
                    .invokeExact(Arena.global().allocate(8), 2L, 4L, upcall);
        } catch (Throwable e) {
            throw new AssertionError(e);
        }
    }

    static int descend(int frames) {
        if (frames > 0) return descend(frames - 1) + 1;
        LockSupport.parkNanos(1_000_000);
        THERE.countDown();
        while (spins) Thread.onSpinWait();
        return 0;
    }

    public static void main(String[] args) throws Exception {
        Thread.ofPlatform().name("sorter").daemon().start(Layered::sort);
        Thread.ofVirtual().name("spinner").start(() -> descend(100));
        THERE.await();
        System.out.println("ready");
        System.in.read();
    }
}
