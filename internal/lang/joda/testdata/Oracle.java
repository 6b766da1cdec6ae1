import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.io.PrintWriter;
import java.nio.charset.StandardCharsets;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.Locale;
import org.joda.time.DateTime;
import org.joda.time.DateTimeUtils;
import org.joda.time.DateTimeZone;
import org.joda.time.format.DateTimeFormat;
import org.joda.time.format.DateTimeFormatter;
import org.joda.time.format.ISODateTimeFormat;

/**
 * Answers one question per line: verb, pattern, locale, zone and argument, separated by tabs.
 * The answer is "!" where Java throws. The only command-line argument is the current time, in
 * milliseconds.
 */
public class Oracle {
  public static void main(String[] args) throws Exception {
    DateTimeUtils.setCurrentMillisFixed(Long.parseLong(args[0]));
    DateTimeZone.setDefault(DateTimeZone.UTC);
    BufferedReader in = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    try (PrintWriter out = new PrintWriter(System.out, false, StandardCharsets.UTF_8)) {
      for (String line; (line = in.readLine()) != null; ) {
        String[] q = line.split("\t", -1);
        try {
          out.println(answer(q[0], q[1], Locale.forLanguageTag(q[2]), DateTimeZone.forID(q[3]), q[4]));
        } catch (RuntimeException e) {
          out.println("!");
        }
      }
    }
  }

  static Object answer(String verb, String pattern, Locale locale, DateTimeZone zone, String argument) {
    switch (verb) {
      case "format":
        return DateTimeFormat.forPattern(pattern).withLocale(locale).withZone(zone).print(Long.parseLong(argument));
      case "java":
        return java.time.format.DateTimeFormatter.ofPattern(pattern, locale)
            .withZone(ZoneOffset.UTC).format(Instant.parse(argument));
      case "iso":
        return iso(argument, zone);
      default:
        return parse(pattern, locale, zone, argument);
    }
  }

  static long iso(String text, DateTimeZone zone) {
    DateTimeFormatter format = ISODateTimeFormat.dateTimeParser();
    if (text.contains(" ")) {
      String time = text.substring(text.indexOf(' '));
      format = DateTimeFormat.forPattern("yyyy-MM-dd HH:mm:ss"
          + (time.matches("[^.]*,.*") ? "," : ".") + "SSS" + (time.matches(".*[-+zZ].*") ? "Z" : ""));
    }
    return format.withZone(zone).parseMillis(text);
  }

  static long parse(String pattern, Locale locale, DateTimeZone zone, String text) {
    DateTime now = DateTime.now();
    DateTimeFormatter format =
        DateTimeFormat.forPattern(pattern).withLocale(locale).withZone(zone).withDefaultYear(now.getYear());
    if (pattern.matches(".*[yY].*")) {
      return format.parseMillis(text);
    }
    DateTime seen = pattern.contains("Z") ? format.parseDateTime(text) : format.parseLocalDateTime(text).toDateTime(zone);
    int yearsAway = (now.getMonthOfYear() - seen.getMonthOfYear()) / 11;
    return seen.withYear(now.getYear() + yearsAway).getMillis();
  }
}
