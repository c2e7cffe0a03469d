import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import jakarta.servlet.http.HttpServlet;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.catalina.Context;
import org.apache.catalina.Session;
import org.apache.catalina.startup.Tomcat;

/** Tomcat for a load generator. It answers "port" with its port, and "fill N" once sessions fill N% of the heap. */
public class TomcatPod {
    static final Cache<Integer, List<Item>> SEARCHES = Caffeine.newBuilder().maximumSize(1000).build();
    static final AtomicInteger NEXT = new AtomicInteger();

    static final class Item {
        final String code;
        final String title;
        final Long cents;

        Item(int number) {
            code = "A-" + number;
            title = "The title of the product with the number " + number;
            cents = 1000L + number;
        }
    }

    static List<Item> items() {
        List<Item> items = new ArrayList<>();
        for (int i = 0; i < 20; i++) items.add(new Item(NEXT.incrementAndGet()));
        return items;
    }

    static final class Search extends HttpServlet {
        private static final long serialVersionUID = 1;

        @Override
        protected void doGet(HttpServletRequest request, HttpServletResponse response) throws IOException {
            response.getWriter().println(SEARCHES.get(NEXT.incrementAndGet(), key -> items()).size());
        }
    }

    static String fill(Context context, int percent) {
        final int sessionBytes = 6000;
        Runtime runtime = Runtime.getRuntime();
        for (; ; ) {
            System.gc();
            long room = runtime.maxMemory() / 100 * percent - (runtime.totalMemory() - runtime.freeMemory());
            if (room < runtime.maxMemory() / 200) return "full";
            for (long i = 0; i < room / sessionBytes; i++) {
                Session session = context.getManager().createSession(null);
                session.getSession().setAttribute("cart", items());
                session.getSession().setAttribute("page", "x".repeat(1500) + i);
            }
        }
    }

    @SuppressWarnings("deprecation") // Its successor is not in every Tomcat 10.
    public static void main(String[] args) throws Exception {
        Tomcat tomcat = new Tomcat();
        tomcat.setSilent(true);
        tomcat.setPort(0);
        tomcat.getConnector().setProperty("address", "127.0.0.1");
        Context context = tomcat.addContext("", null);
        Tomcat.addServlet(context, "search", new Search());
        context.addServletMappingDecoded("/search", "search");
        tomcat.start();
        Console.serve(line -> line.equals("port")
                ? String.valueOf(tomcat.getConnector().getLocalPort())
                : fill(context, Integer.parseInt(line.split(" ")[1])));
    }
}
