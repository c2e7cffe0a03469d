import heapcensus.HeapCensus;
import heapcensus.HeapCensusException;
import java.io.IOException;
import java.lang.ref.SoftReference;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Answers each line of its input by a call of the Java API. */
public class ApiUser {
    static class Item { byte[] data = new byte[1000]; }

    static final class SubItem extends Item {}

    static final class Holder { Object held; }

    static final List<Item> ITEMS = new ArrayList<>();
    static final Holder HOLDER = new Holder();
    static final List<Object> OTHERS = new ArrayList<>();
    static WeakReference<Object> watched;

    static void prepare() throws ReflectiveOperationException {
        for (int i = 0; i < 100; i++) ITEMS.add(new Item());
        for (int i = 0; i < 50; i++) OTHERS.add(new WeakReference<>(new Item()));
        OTHERS.add(new SubItem());
        OTHERS.add(new Plugin());
        for (int i = 0; i < 2; i++) OTHERS.add(Redeployer.deploy("Plugin").getConstructor().newInstance());
        watched = new WeakReference<>(HOLDER.held = new StringBuilder());
    }

    static Object call(String line) throws IOException {
        switch (line) {
            case "count": return HeapCensus.count(Item.class);
            case "count none": return HeapCensus.count(java.util.zip.Checksum[][].class) + HeapCensus.count(int.class);
            case "leaks":
                HeapCensus.assertNoGrowth(() -> OTHERS.add(new byte[40]));
                return "levels off";
            case "caches":
                java.util.Map<Integer, String> cache = new java.util.HashMap<>();
                int[] next = {0};
                HeapCensus.assertNoGrowth(() -> cache.put(next[0]++ % 3000, String.format("%tF", new java.util.Date())));
                return "levels off";
            case "count twin": return HeapCensus.count(Plugin.class);
            case "retained": return HeapCensus.retainedBytes(Item.class);
            case "retained of one": return HeapCensus.retainedBytesOf(ITEMS.get(0));
            case "retained of new": return HeapCensus.retainedBytesOf(new Item());
            case "instances":
                List<Item> found = HeapCensus.instances(Item.class);
                return found.size() + " " + new HashSet<>(found).equals(new HashSet<>(ITEMS));
            case "instances none": return HeapCensus.instances(java.util.zip.Checksum[][].class).size() + HeapCensus.instances(int.class).size();
            case "together":
                return IntStream.range(0, 6).parallel()
                        .mapToLong(i -> i % 3 == 0 ? HeapCensus.instances(Item.class).size() : HeapCensus.count(Item.class))
                        .boxed().collect(Collectors.toSet());
            case "soften":
                HOLDER.held = new SoftReference<>(HOLDER.held);
                return "softened";
            case "collectable":
                HeapCensus.assertCollectable(watched);
                HeapCensus.assertCollectable(new WeakReference<>(null));
                return "collectable";
            case "null": return HeapCensus.count(null);
            default:
                StringBuilder out = new StringBuilder();
                HeapCensus.run(line, out);
                return out;
        }
    }

    static String answer(String line) {
        try {
            return call(line).toString();
        } catch (HeapCensusException failure) {
            return "code " + failure.code() + ": " + failure.getMessage();
        } catch (AssertionError | NullPointerException | IOException failure) {
            return failure.toString();
        }
    }

    public static void main(String[] args) throws Exception {
        prepare();
        Console.serve(line -> answer(line).trim().replace('\n', '|'));
    }
}
