import javax.jms.Connection;
import javax.jms.MessageProducer;
import javax.jms.Session;
import org.apache.activemq.ActiveMQConnectionFactory;
import org.apache.activemq.broker.BrokerService;

/** ActiveMQ, with several queues. Nobody reads the one called invoices.retry. */
public class Broker {
    static void start() throws Exception {
        BrokerService broker = new BrokerService();
        broker.setPersistent(false);
        broker.setUseJmx(false);
        broker.start();
        Connection connection = new ActiveMQConnectionFactory("vm://localhost?create=false").createConnection();
        Session session = connection.createSession(false, Session.AUTO_ACKNOWLEDGE);
        for (String queue : new String[] {"orders", "invoices.retry", "mail"}) {
            MessageProducer producer = session.createProducer(session.createQueue(queue));
            for (int i = queue.endsWith("retry") ? 10_000 : 5; i > 0; i--) {
                producer.send(session.createTextMessage(String.format("%2000d", i)));
            }
        }
        connection.close();
    }

    public static void main(String[] args) throws Exception {
        start();
        Console.serve(line -> line);
    }
}
