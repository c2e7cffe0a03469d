package heapcensus;

import java.lang.ref.Reference;

/** The native methods. Text comes back as UTF-8, and failures as {@link HeapCensusException}. */
final class Bridge {
    private Bridge() {}

    /** Does nothing, if it can be linked. */
    static native void probe();

    static native long count(Class<?> type);

    static native long retainedBytes(Class<?> type);

    static native long retainedBytesOf(Object object);

    static native Object[] instances(Class<?> type);

    /** Null if no strong path leads to the referent. */
    static native byte[] pathToReferent(Reference<?> reference);

    /** Null if the heap levels off. */
    static native byte[] steadyGrowth(Runnable work);

    static native byte[] run(String request);
}
