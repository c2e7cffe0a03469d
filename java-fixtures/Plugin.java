/** What {@link Redeployer} deploys. */
public class Plugin implements Runnable {
    static final byte[] TEMPLATES = new byte[4 << 20];

    @Override
    public void run() {}
}
