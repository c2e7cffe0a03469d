import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import jakarta.servlet.http.HttpServlet;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.URL;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.LongAdder;
import org.apache.catalina.Context;
import org.apache.catalina.startup.Tomcat;

/** Tomcat, with sessions that never expire and a cache that is too large. */
public class TomcatShop {
    static final Cache<Integer, List<String>> SEARCHES = Caffeine.newBuilder().maximumSize(1_000_000).build();

    static final class Login extends HttpServlet {
        private static final long serialVersionUID = 1;

        @Override
        protected void doGet(HttpServletRequest request, HttpServletResponse response) {
            request.getSession(true).setAttribute("cart", new byte[20_000]);
        }
    }

    static final class Page extends HttpServlet {
        private static final long serialVersionUID = 1;

        @Override
        protected void doGet(HttpServletRequest request, HttpServletResponse response) throws IOException {
            for (int i = 0; i < 100; i++) response.getWriter().println(String.format("<li>result %d", i));
        }
    }

    /** Asks for pages without a rest, and answers "work" with their number. */
    static void browse(int port) throws IOException {
        LongAdder pages = new LongAdder();
        Console.daemon("browser", () -> {
            for (; ; pages.increment()) {
                try (InputStream page = new URL("http://127.0.0.1:" + port + "/page").openStream()) {
                    page.readAllBytes();
                } catch (IOException failure) {
                    throw new UncheckedIOException(failure);
                }
            }
        });
        Console.serve(line -> pages.toString());
    }

    static void use(int port) throws IOException {
        for (int i = 0; i < 2000; i++) new URL("http://127.0.0.1:" + port + "/login").openStream().close();
        for (int i = 0; i < 20_000; i++) {
            List<String> results = new ArrayList<>();
            for (int k = 0; k < 20; k++) results.add("result " + k);
            SEARCHES.put(i, results);
        }
        SEARCHES.cleanUp();
    }

    @SuppressWarnings("deprecation") // Its successor is not in every Tomcat 10.
    static int start() throws Exception {
        Tomcat tomcat = new Tomcat();
        tomcat.setSilent(true);
        tomcat.setPort(0);
        tomcat.getConnector().setProperty("address", "127.0.0.1");
        Context context = tomcat.addContext("", null);
        Tomcat.addServlet(context, "login", new Login());
        context.addServletMappingDecoded("/login", "login");
        Tomcat.addServlet(context, "page", new Page());
        context.addServletMappingDecoded("/page", "page");
        tomcat.start();
        return tomcat.getConnector().getLocalPort();
    }

    public static void main(String[] args) throws Exception {
        if (args.length > 0) browse(start());
        use(start());
        Console.serve(line -> line);
    }
}
