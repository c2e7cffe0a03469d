import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import jakarta.servlet.http.HttpServlet;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.net.URL;
import java.util.ArrayList;
import java.util.List;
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
        tomcat.start();
        return tomcat.getConnector().getLocalPort();
    }

    public static void main(String[] args) throws Exception {
        use(start());
        Console.serve(line -> line);
    }
}
