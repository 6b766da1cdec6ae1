import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.io.PrintWriter;
import java.util.HexFormat;
import java.util.concurrent.locks.LockSupport;
import org.jcodings.specific.UTF8Encoding;
import org.joni.Matcher;
import org.joni.Option;
import org.joni.Regex;
import org.joni.Region;
import org.joni.Syntax;
import org.joni.WarnCallback;

/**
 * Answers questions about Joni, a line for a line. Text is in hex.
 *
 * <p>"P options pattern" compiles, and answers "ok" or "error message". "S from subject" searches
 * with the latest pattern, and answers "none", "crash cause" or the bounds of every group.
 */
public class JoniDriver {
    static volatile Matcher running;
    static volatile String question;

    public static void main(String[] args) throws Exception {
        Thread watchdog = new Thread(JoniDriver::watch);
        watchdog.setDaemon(true);
        watchdog.start();
        BufferedReader in = new BufferedReader(new InputStreamReader(System.in));
        PrintWriter out = new PrintWriter(System.out);
        Regex regex = null;
        for (String line; (line = in.readLine()) != null; ) {
            String[] words = line.split(" ", -1);
            int number = Integer.parseInt(words[1]);
            byte[] text = HexFormat.of().parseHex(words[2]);
            try {
                if (words[0].equals("P")) {
                    question = line;
                    regex = null;
                    regex = new Regex(text, 0, text.length, number, UTF8Encoding.INSTANCE, Syntax.RUBY, WarnCallback.NONE);
                    out.println("ok");
                } else {
                    out.println(regex == null ? "none" : search(regex, text, number));
                }
            } catch (org.joni.exception.JOniException | org.jcodings.exception.JCodingsException e) {
                out.println("error " + String.valueOf(e.getMessage()).replace('\n', ' '));
            } catch (RuntimeException | OutOfMemoryError | StackOverflowError e) {
                out.println("crash " + e.getClass().getName());
            }
        }
        out.flush();
    }

    /** Some searches never end in Joni. They are interrupted, and if that fails, so does the run. */
    static void watch() {
        Matcher seen = null;
        for (int ticks = 0; ticks < 250; LockSupport.parkNanos(20_000_000)) {
            Matcher now = running;
            ticks = now != null && now == seen ? ticks + 1 : 0;
            seen = now;
            if (ticks > 1) {
                now.interrupt();
            }
        }
        System.err.println("Joni hangs on: " + question);
        Runtime.getRuntime().halt(1);
    }

    static String search(Regex regex, byte[] text, int from) {
        Matcher matcher = regex.matcher(text);
        running = matcher;
        try {
            if (matcher.searchInterruptible(from, text.length, Option.NONE) < 0) {
                return "none";
            }
        } catch (InterruptedException e) {
            return "crash endless loop";
        } finally {
            running = null;
        }
        Region region = matcher.getEagerRegion();
        StringBuilder bounds = new StringBuilder();
        for (int i = 0; i < region.numRegs; i++) {
            bounds.append('(').append(region.beg[i]).append(',').append(region.end[i]).append(')');
        }
        return bounds.toString();
    }
}
