import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.LinkedBlockingQueue;

/** Customers who waste memory in every known way. A line that names a field applies the remedy to it. */
public class Wasteful {
    static final List<Customer> CUSTOMERS = new ArrayList<>(20_000);
    static final List<byte[]> SCANS = new ArrayList<>();

    static final class Customer {
        String country;
        String password = new String("hunter2".toCharArray());
        String region;
        String name;
        List<Object> tags = new ArrayList<>(100);
        Set<Object> groups = Collections.synchronizedSet(new HashSet<>());
        Queue<Object> inbox = new LinkedBlockingQueue<>();
        Queue<Object> undo = new ArrayDeque<>(200);
        Map<Object, Object> options = new HashMap<>(256);
        Map<Object, Object> cache = new ConcurrentHashMap<>(256);
        StringBuilder note = new StringBuilder(500);
        Object scores;
        byte[] avatar = new byte[200];
        byte[] buffer = new byte[512];
        long[] visits = new long[100];

        Customer(int number) {
            country = new String(new String[] {"Finland", "Uruguay", "New Zealand"}[number % 3].toCharArray());
            region = new String("all of these share one array");
            name = "customer " + number;
            if (number % 10 == 0) tags.addAll(Collections.nCopies(100, this));
            groups.add(this);
            groups.iterator();
            groups.clear();
            undo.add(this);
            options.put(this, this);
            cache.put(this, this);
            note.append(number);
            List<Long> boxes = new ArrayList<>(20);
            for (long i = 0; i < 20; i++) boxes.add(1000 + i);
            scores = boxes;
            Arrays.fill(avatar, (byte) (1 + number % 2));
            Arrays.fill(visits, 0, 10, number + 1);
        }

        void mend(String field) {
            if (field.equals("country")) country = country.intern();
            if (field.equals("region")) region = region.intern();
            if (field.equals("tags") && tags.isEmpty()) tags = null;
            if (field.equals("groups")) groups = null;
            if (field.equals("inbox")) inbox = null;
            if (field.equals("undo")) undo = new ArrayDeque<>(undo);
            if (field.equals("options")) options = filled(new HashMap<>(2));
            if (field.equals("cache")) cache = filled(new ConcurrentHashMap<>(1));
            if (field.equals("note")) note.trimToSize();
            if (field.equals("scores")) scores = new Object[] {new long[20]};
            if (field.equals("avatar")) avatar = CUSTOMERS.get(avatar[0] - 1).avatar;
            if (field.equals("buffer")) buffer = null;
            if (field.equals("visits")) visits = Arrays.copyOf(visits, 10);
        }

        private Map<Object, Object> filled(Map<Object, Object> map) {
            map.put(this, this);
            return map;
        }
    }

    public static void main(String[] arguments) throws Exception {
        for (int i = 0; i < 20_000; i++) CUSTOMERS.add(new Customer(i));
        // Large arrays that differ only far from both ends.
        for (int i = 0; i < 4; i++) {
            byte[] scan = new byte[1 << 20];
            new Random(1).nextBytes(scan);
            scan[500_000] = (byte) i;
            SCANS.add(scan);
        }
        Console.serve(field -> {
            for (Customer customer : CUSTOMERS) customer.mend(field);
            return "mended " + field;
        });
    }
}
