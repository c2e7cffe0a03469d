import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.Statement;

/** An in-memory H2 database. Argument: how many rows. */
public class H2Rows {
    public static void main(String[] args) throws Exception {
        try (Connection connection = DriverManager.getConnection("jdbc:h2:mem:shop");
                Statement sql = connection.createStatement()) {
            sql.execute("create table orders(id bigint primary key, customer varchar, total decimal(12,2))");
            for (long first = 1, rows = Long.parseLong(args[0]); first <= rows; first += 10_000) {
                sql.execute("insert into orders select x, 'customer-' || x, x * 0.01 from system_range("
                        + first + ", " + Math.min(rows, first + 9_999) + ")");
            }
            Console.serveStalls();
        }
    }
}
