import java.security.*;
import java.sql.DriverManager;
import java.util.Random;
import javax.crypto.*;

class Cryptography {
    private static final String SIGNING_KEY = "change me before release";

    void passwords(String password, byte[] content) throws Exception {
        // flagged: java.plaintext-password
        NoOpPasswordEncoder.getInstance();
        // safe: java.plaintext-password, java.password-hash
        new BCryptPasswordEncoder().encode(password);
        // safe: java.weak-hash
        MessageDigest digest = MessageDigest.getInstance("SHA-256");
        // flagged: java.password-hash
        digest.digest(password.getBytes());
        // flagged: java.weak-hash
        MessageDigest.getInstance("MD5").digest(content);
        // flagged: java.hardcoded-password
        DriverManager.getConnection(url, "notes", "letmein");
        // safe: java.hardcoded-password
        DriverManager.getConnection(url, "notes", System.getenv("DATABASE_PASSWORD"));
    }

    void ciphers(byte[] nonce) throws Exception {
        // flagged: java.weak-cipher
        Cipher.getInstance("AES");
        // flagged: java.weak-cipher
        Cipher.getInstance("DES/CBC/PKCS5Padding");
        // safe: java.weak-cipher
        Cipher.getInstance("AES/GCM/NoPadding");
        // flagged: java.fixed-iv
        new IvParameterSpec(new byte[16]);
        // safe: java.fixed-iv
        new GCMParameterSpec(128, nonce);
        KeyPairGenerator generator = KeyPairGenerator.getInstance("RSA");
        // flagged: java.short-key
        generator.initialize(1024);
        // safe: java.short-key
        generator.initialize(3072);
        // flagged: java.hardcoded-key
        Keys.hmacShaKeyFor(SIGNING_KEY.getBytes());
        // safe: java.hardcoded-key
        Algorithm.HMAC256(System.getenv("SIGNING_KEY"));
    }

    byte[] answerChallenge(MessageDigest digest, byte[] nonce, byte[] password) {
        digest.update(nonce);
        // safe: java.password-hash
        return digest.digest(password);
    }

    String newResetCode() {
        // flagged: java.predictable-generator
        Random random = new Random();
        // safe: java.predictable-secret
        int delay = random.nextInt(100);
        // flagged: java.predictable-secret
        return String.valueOf(random.nextInt(1000000));
    }

    String newToken() {
        // safe: java.predictable-generator, java.predictable-secret
        return Long.toHexString(new SecureRandom().nextLong());
    }
}
