import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;

/** The leak hunt in docs/leaks.md. Each line of its input is a number of invoices to total, each in a scratch database. */
public class Invoices {
    private static int invoices;

    static void total() throws SQLException {
        String url = "jdbc:h2:mem:invoice" + ++invoices + ";DB_CLOSE_DELAY=-1";
        try (Connection connection = DriverManager.getConnection(url);
                Statement sql = connection.createStatement()) {
            sql.execute("create table lines as select x, 'article-' || x article from system_range(1, 2000)");
            sql.executeQuery("select sum(x) from lines").close();
        }
    }

    public static void main(String[] args) throws Exception {
        Console.serve(line -> {
            try {
                for (int i = Integer.parseInt(line); i > 0; i--) total();
                return "done";
            } catch (SQLException failure) {
                return failure.toString();
            }
        });
    }
}
