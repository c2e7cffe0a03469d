import java.util.ArrayList;
import java.util.List;

/** Methods to hook. Each line of its input names one to call, and is answered with the result. */
public class Batch {
    static final class Record { final byte[] data = new byte[1000]; }

    /** Loaded only when it is first called. */
    static final class Late {
        static int run() { return 7; }
    }

    static final List<Record> LEFT_BEHIND = new ArrayList<>();

    List<Record> run(byte[] input, long limit, String note) {
        int[] scratch = new int[25_000];
        List<Record> result = new ArrayList<>();
        for (int i = 0; i < limit; i++) LEFT_BEHIND.add(new Record());
        for (int i = 0; i < 10; i++) result.add(new Record());
        scratch[0] = input.length;
        return result;
    }

    static int run(int depth) {
        return depth == 0 ? 0 : 1 + run(depth - 1);
    }

    static void fail() {
        throw new IllegalStateException("as planned");
    }

    static int recovers() {
        try {
            fail();
        } catch (IllegalStateException expected) {
            return 1;
        }
        return 0;
    }

    static void throwsOut() {
        recovers();
        LEFT_BEHIND.add(new Record());
        fail();
    }

    /** Its loop starts at its first instruction. */
    static int countDown(int left) {
        do {
            left--;
        } while (left > 0);
        return left;
    }

    static long step(long value) {
        return value * 31 + 7;
    }

    static long crunch(int steps) {
        long value = 1;
        for (int i = 0; i < steps; i++) value = step(value);
        return value;
    }

    /** Exceptions pass through a hooked method and through native code, and then there is work to do. */
    static long survives() {
        try {
            fail();
        } catch (IllegalStateException expected) {
            try {
                Batch.class.getDeclaredMethod("fail").invoke(null);
            } catch (ReflectiveOperationException wrapped) {
                return crunch(200_000);
            }
        }
        return 0;
    }

    static Object stopsHooks() {
        return heapcensus.HeapCensus.run("stop").trim();
    }

    static Object call(String name) {
        switch (name) {
            case "run": return new Batch().run(new byte[50_000], 300, null).size();
            case "recurse": return run(2);
            case "late": return Late.run();
            case "recovers": return recovers();
            case "loop": return countDown(5);
            case "crunch": return crunch(200_000);
            case "time":
                long start = System.nanoTime();
                return crunch(2_000_000) == 0 ? 0 : (System.nanoTime() - start) / 1e6;
            case "survives": return survives();
            case "stop": return stopsHooks();
            case "virtual": return onVirtualThread();
            default:
                try {
                    throwsOut();
                    return "returned";
                } catch (IllegalStateException expected) {
                    return expected.getMessage();
                }
        }
    }

    static Object onVirtualThread() {
        Object[] result = new Object[1];
        Runnable work = () -> result[0] = call("run") + " " + call("throw");
        try {
            ((Thread) Thread.class.getMethod("startVirtualThread", Runnable.class).invoke(null, work)).join();
        } catch (ReflectiveOperationException | InterruptedException failure) {
            return failure;
        }
        return result[0];
    }

    public static void main(String[] args) throws Exception {
        Console.serve(line -> String.valueOf(call(line)));
    }
}
