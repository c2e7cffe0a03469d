package heapcensus;

import java.io.IOException;
import java.lang.ref.WeakReference;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;

/**
 * Asks what is in this JVM's heap, and who holds it.
 *
 * <pre>{@code
 * WeakReference<Session> session = new WeakReference<>(server.open());
 * server.closeAll();
 * HeapCensus.assertCollectable(session);
 * }</pre>
 *
 * <p>An object is <em>live</em> if a full collection would keep it. No collection is run, and garbage is never
 * counted. A {@code Class} argument means exactly that class, without its subclasses; an interface or an abstract
 * class means all its implementations.
 *
 * <p>No JVM flag is needed. Any thread may call these methods; the calls take turns. They throw
 * {@link HeapCensusException} if there is no whole answer, and {@link NullPointerException} for a null argument.
 */
public final class HeapCensus {
    // One call's references must not show in another's answer.
    private static final Object TURN = new Object();

    private HeapCensus() {}

    /**
     * Counts the live instances of a class.
     *
     * @param type the class
     * @return the count; 0 for a primitive type
     */
    public static long count(Class<?> type) {
        prepare(type, "type");
        synchronized (TURN) {
            return Bridge.count(type);
        }
    }

    /**
     * Finds what the instances of a class keep alive.
     *
     * @param type the class
     * @return the bytes of its live instances, plus all that would no longer be reachable if they all went
     */
    public static long retainedBytes(Class<?> type) {
        prepare(type, "type");
        synchronized (TURN) {
            return Bridge.retainedBytes(type);
        }
    }

    /**
     * Finds what one object keeps alive. What another variable of the caller's holds too is not part of it.
     *
     * @param object the object
     * @return its own bytes, plus those of all that is reachable only through it
     */
    public static long retainedBytesOf(Object object) {
        prepare(object, "object");
        synchronized (TURN) {
            return Bridge.retainedBytesOf(object);
        }
    }

    /**
     * Lists the live instances of a class. This pauses the JVM for a walk of the whole heap, which takes a
     * few seconds for each million objects.
     *
     * @param <T> the class's type
     * @param type the class
     * @return a new list of fixed size, in no order, which keeps the instances alive while it is held
     */
    @SuppressWarnings("unchecked")
    public static <T> List<T> instances(Class<T> type) {
        prepare(type, "type");
        synchronized (TURN) {
            return (List<T>) Arrays.asList(Bridge.instances(type));
        }
    }

    /**
     * Checks that nothing holds an object strongly. A soft, weak or finalizer reference does not count.
     *
     * @param reference refers to the object, or has been cleared
     * @throws AssertionError with the shortest path from a root to the object, if there is one
     */
    public static void assertCollectable(WeakReference<?> reference) {
        prepare(reference, "reference");
        byte[] path;
        synchronized (TURN) {
            path = Bridge.pathToReferent(reference);
        }
        if (path != null) {
            throw new AssertionError("the object is still held:\n" + new String(path, StandardCharsets.UTF_8));
        }
    }

    /**
     * Checks that some work leaves nothing behind. It repeats the work on this thread until the live heap levels off:
     * at least 511 times and at most 262,143, but for no more than about 20 seconds of work. So a cache passes if it
     * fills within that.
     *
     * @param work what to repeat; an exception that it throws goes to the caller
     * @throws AssertionError with the fields that grew every time, and their paths
     */
    public static void assertNoGrowth(Runnable work) {
        prepare(work, "work");
        byte[] growth;
        try {
            growth = Bridge.steadyGrowth(work);
        } catch (UnsatisfiedLinkError e) {
            throw new HeapCensusException(5, "this JVM's agent is older than assertNoGrowth; load that of this jar's release"
                    .getBytes(StandardCharsets.UTF_8));
        }
        if (growth != null) throw new AssertionError(new String(growth, StandardCharsets.UTF_8));
    }

    /**
     * Runs a request, in the grammar that the agent takes.
     *
     * @param request such as {@code suspects} or {@code paths,class=Session,format=json}
     * @return the report; if the request names a file or a trigger, what was done
     */
    public static String run(String request) {
        prepare(request, "request");
        synchronized (TURN) {
            return new String(Bridge.run(request), StandardCharsets.UTF_8);
        }
    }

    /**
     * Runs a request, and appends what {@link #run(String)} returns. If it fails, nothing is appended.
     *
     * @param request the request
     * @param out such as {@code System.out}, a {@code Writer} or a {@code StringBuilder}
     * @throws IOException if {@code out} throws it
     */
    public static void run(String request, Appendable out) throws IOException {
        Objects.requireNonNull(out, "out");
        out.append(run(request));
    }

    private static void prepare(Object argument, String name) {
        Objects.requireNonNull(argument, name);
        NativeLibrary.link();
    }
}
