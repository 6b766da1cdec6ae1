// Writes a keystore in Logstash's format, for the tests of this package:
//   java MakeKeystore.java own.keystore
//   java -Dkeystore.pkcs12.legacy MakeKeystore.java old.keystore sesame
import java.io.*;
import java.nio.charset.StandardCharsets;
import java.security.*;
import java.util.*;
import javax.crypto.SecretKeyFactory;
import javax.crypto.spec.PBEKeySpec;

public class MakeKeystore {
    public static void main(String[] args) throws Exception {
        String password = args.length > 1 ? args[1] : "a password that nobody chose";
        KeyStore store = KeyStore.getInstance("pkcs12");
        store.load(null, null);
        for (var secret : Map.of("keystore.seed", "keystore.seed", "es_pwd", "s3cr\u00e9t \"x\"", "node", "kept-name-7").entrySet()) {
            String encoded = Base64.getEncoder().encodeToString(secret.getValue().getBytes(StandardCharsets.UTF_8));
            var key = SecretKeyFactory.getInstance("PBE").generateSecret(new PBEKeySpec(encoded.toCharArray()));
            store.setEntry("urn:logstash:secret:v1:" + secret.getKey(), new KeyStore.SecretKeyEntry(key),
                new KeyStore.PasswordProtection(password.toCharArray()));
        }
        try (OutputStream out = new FileOutputStream(args[0])) {
            store.store(out, password.toCharArray());
            if (args.length == 1) {
                byte[] pad = new byte[password.length()];
                new SecureRandom().nextBytes(pad);
                for (int i = 0; i < pad.length; i++) out.write(password.charAt(i) ^ pad[i]);
                out.write(pad);
                out.write(2 * pad.length);
            }
        }
    }
}
