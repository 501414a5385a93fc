package bigset.cluster;

import java.net.URLDecoder;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;

/** Text between the JVM and a worker is form-encoded, so that no locale, blank or line end can change it. */
final class Escapes {
  private Escapes() {}

  static String escape(String text) {
    return URLEncoder.encode(text, StandardCharsets.UTF_8);
  }

  static String unescape(String word) {
    return URLDecoder.decode(word, StandardCharsets.UTF_8);
  }
}
