import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.List;

/** Two lines allocate the same class. Only the quieter one leaks. */
public class TwoSites {
    static final List<Ticket> LEAKED = new ArrayList<>();
    static final List<byte[]> OLD = new ArrayList<>();
    static volatile Object last;

    static final class Ticket {
        final byte[] text;

        Ticket(byte[] text) {
            this.text = text;
        }
    }

    static void noisy() {
        last = new Ticket(new byte[1000]);
    }

    static void quiet() {
        LEAKED.add(new Ticket(new byte[1000]));
    }

    static void large() {
        LEAKED.add(new Ticket(new byte[250_000]));
    }

    static void work() {
        for (int i = 0; i < 24_000; i++) {
            for (int j = 0; j < 20; j++) noisy();
            quiet();
            if (i % 750 == 0) large();
        }
        last = null;
    }

    /** Leaves objects that a class of another loader has allocated, and returns that loader. */
    static WeakReference<ClassLoader> runGuest() throws Exception {
        ClassLoader loader = new java.net.URLClassLoader(
                new java.net.URL[] {TwoSites.class.getProtectionDomain().getCodeSource().getLocation()}, null);
        OLD.add((byte[]) loader.loadClass("TwoSites").getMethod("guest").invoke(null));
        return new WeakReference<>(loader);
    }

    public static byte[] guest() {
        for (int i = 0; i < 10_000; i++) last = new Ticket(new byte[1000]);
        return new byte[8 << 20];
    }

    static String obey(String line) throws Exception {
        if (line.equals("work")) work();
        if (line.equals("virtual")) {
            ((Thread) Thread.class.getMethod("startVirtualThread", Runnable.class).invoke(null, (Runnable) TwoSites::work)).join();
        }
        if (line.equals("guest")) {
            WeakReference<ClassLoader> loader = runGuest();
            for (int i = 0; i < 5; i++) System.gc();
            return loader.get() == null ? "unloaded" : "kept";
        }
        return "done";
    }

    public static void main(String[] arguments) throws Exception {
        for (int i = 0; i < 20_000; i++) OLD.add(new byte[1000]);
        Console.serve(line -> {
            try {
                return obey(line);
            } catch (Exception failure) {
                return failure.toString();
            }
        });
    }
}
