import java.lang.reflect.Proxy;
import java.util.Random;

/** Keeps exactly 1,000 markers, while classes are unloaded whose dead instances lie among live objects. */
public class Unloading {
    static final class Marker {}

    static final Object[] RING = new Object[50_000];
    static final Marker[] MARKERS = new Marker[1000];

    static void churn(int rounds, Random random) {
        for (int i = 0; i < rounds; i++) {
            RING[random.nextInt(300)] = Proxy.newProxyInstance(new ClassLoader() {}, new Class<?>[] {Runnable.class}, (p, m, a) -> null);
            for (int k = 0; k < 100; k++) RING[300 + random.nextInt(RING.length - 300)] = new byte[64];
            if (MARKERS[i % MARKERS.length] == null) MARKERS[i % MARKERS.length] = new Marker();
            if (i % 250 == 0) System.gc();
        }
    }

    public static void main(String[] args) throws Exception {
        Random random = new Random(1);
        churn(2000, random);
        Console.serve(line -> {
            churn(251, random);
            return line;
        });
    }
}
