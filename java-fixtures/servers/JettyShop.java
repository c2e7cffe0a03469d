import java.net.InetSocketAddress;
import java.net.URL;
import javax.servlet.http.HttpServlet;
import javax.servlet.http.HttpServletRequest;
import javax.servlet.http.HttpServletResponse;
import org.eclipse.jetty.server.Server;
import org.eclipse.jetty.servlet.ServletContextHandler;
import org.eclipse.jetty.servlet.ServletHolder;

/** Jetty, with sessions that never expire. */
public class JettyShop {
    static final class Login extends HttpServlet {
        private static final long serialVersionUID = 1;

        @Override
        protected void doGet(HttpServletRequest request, HttpServletResponse response) {
            request.getSession(true).setAttribute("cart", new byte[20_000]);
        }
    }

    static URL start() throws Exception {
        Server server = new Server(new InetSocketAddress("127.0.0.1", 0));
        ServletContextHandler context = new ServletContextHandler(ServletContextHandler.SESSIONS);
        context.addServlet(new ServletHolder(new Login()), "/login");
        server.setHandler(context);
        server.start();
        return server.getURI().resolve("/login").toURL();
    }

    public static void main(String[] args) throws Exception {
        URL login = start();
        for (int i = 0; i < 1000; i++) login.openStream().close();
        Console.serve(line -> line);
    }
}
