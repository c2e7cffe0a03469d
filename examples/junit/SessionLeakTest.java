import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertThrows;
import static org.junit.Assert.assertTrue;

import heapcensus.HeapCensus;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.List;
import org.junit.Test;

/** Leak tests with JUnit. They need heapcensus.jar on the class path, and no JVM flag. */
public class SessionLeakTest {
    static final class Session {
        final byte[] buffer = new byte[64 * 1024];
    }

    static final class Server {
        final List<Session> sessions = new ArrayList<>();

        Session open() {
            Session session = new Session();
            sessions.add(session);
            return session;
        }

        void closeAll() {
            sessions.clear();
        }
    }

    private final Server server = new Server();

    @Test
    public void aClosedSessionCanBeCollected() {
        WeakReference<Session> session = new WeakReference<>(server.open());
        server.closeAll();
        HeapCensus.assertCollectable(session);
    }

    @Test
    public void anOpenSessionFailsWithThePathThatHoldsIt() {
        WeakReference<Session> session = new WeakReference<>(server.open());
        AssertionError leak = assertThrows(AssertionError.class, () -> HeapCensus.assertCollectable(session));
        assertTrue(leak.getMessage(), leak.getMessage().contains(".sessions -> java.util.ArrayList"));
    }

    @Test
    public void requestsLeaveNoSessionsBehind() {
        long before = HeapCensus.count(Session.class);
        for (int i = 0; i < 100; i++) server.open();
        assertEquals(before + 100, HeapCensus.count(Session.class));
        server.closeAll();
        assertEquals(before, HeapCensus.count(Session.class));
    }

    @Test
    public void aSessionStaysSmall() {
        assertTrue(HeapCensus.retainedBytesOf(server.open()) < 100 * 1024);
    }
}
