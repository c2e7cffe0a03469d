import java.lang.ref.WeakReference;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;

/** The heap that the manual's SQL recipes ask about. */
public class Store {
    enum Status { OPEN, PAID, SHIPPED }

    static final class Address {
        String city;
    }

    static final class Customer {
        String name;
        final Address address = new Address();
    }

    static class Order {
        long cents;
        Status status;
        Customer customer;
        final List<String> items = new ArrayList<>();
    }

    static final class RushOrder extends Order {
        int hours = 4;
    }

    static final class Job {
        String kind;
        final byte[] body = new byte[1000];
    }

    static final class Tenant {
        String name;
        final Queue<Job> pending = new ArrayDeque<>();
    }

    static final Map<String, Order> ORDERS = new HashMap<>();
    static final Map<String, Tenant> TENANTS = new HashMap<>();
    static final Map<String, String> SETTINGS = new HashMap<>();
    static WeakReference<Tenant> lastServed;

    static void fill() {
        Customer[] customers = new Customer[10];
        for (int i = 0; i < customers.length; i++) {
            customers[i] = new Customer();
            customers[i].name = i == 0 ? "<img src=x onerror=alert(1)>" : "user" + i + "@example.com";
            customers[i].address.city = new String(i < 7 ? "Lisbon" : "Porto");
        }
        for (int i = 0; i < 6000; i++) {
            Order order = i % 100 == 0 ? new RushOrder() : new Order();
            order.cents = i;
            order.status = i % 6 == 1 ? Status.PAID : i % 6 == 2 ? Status.SHIPPED : Status.OPEN;
            order.customer = customers[i % 10];
            if (i % 2 == 0) order.items.add("book");
            ORDERS.put("order-" + i, order);
        }
        for (int i = 0; i < 5; i++) {
            Tenant tenant = new Tenant();
            tenant.name = "tenant-" + i;
            for (int k = 0; k < (i == 3 ? 4000 : 2); k++) {
                Job job = new Job();
                job.kind = k % 10 == 0 ? "invoice" : "webhook";
                tenant.pending.add(job);
            }
            TENANTS.put(tenant.name, tenant);
        }
        lastServed = new WeakReference<>(TENANTS.get("tenant-3"));
        SETTINGS.put("db.password", "hunter" + customers.length);
        SETTINGS.put("region", "eu-west");
    }

    public static void main(String[] args) throws Exception {
        fill();
        Console.serve(line -> "done");
    }
}
