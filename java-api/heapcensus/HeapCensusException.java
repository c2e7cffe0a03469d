package heapcensus;

import java.nio.charset.StandardCharsets;

/** A question that heapcensus could not answer. The message names the cause and the remedy. */
public final class HeapCensusException extends RuntimeException {
    private static final long serialVersionUID = 1;
    private static final int UNAVAILABLE = 5;

    /** As {@link #code()} gives it. */
    private final int code;

    /** For the native code. */
    HeapCensusException(int code, byte[] message) {
        super(new String(message, StandardCharsets.UTF_8));
        this.code = code;
    }

    HeapCensusException(String message, Throwable cause) {
        super(message, cause);
        this.code = UNAVAILABLE;
    }

    /**
     * Tells the kind of failure, with the numbers that the agent and the command line use.
     *
     * @return 1 for a bad request, 2 for an unknown class, 3 if the report could not be written, 4 if it does
     *     not fit the budgets, 5 if this JVM cannot do it, and 6 for a fault in heapcensus
     */
    public int code() {
        return code;
    }
}
