import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The demo: a server that opens sessions and never closes them. */
public class Leak {
    static final class Session {
        final byte[] avatar = new byte[2048];
        final List<String> pagesSeen = new ArrayList<>();
    }

    static final Map<String, Session> SESSIONS = new HashMap<>();

    static void serveUsers() {
        for (int user = 0; user < 20_000; user++) {
            Session session = new Session();
            for (int page = 0; page < 3; page++) session.pagesSeen.add("/product/" + (user + page));
            SESSIONS.put("user-" + user, session);
        }
    }

    public static void main(String[] args) throws Exception {
        serveUsers();
        Console.serve(line -> line);
    }
}
