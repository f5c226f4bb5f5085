import com.auth0.jwt.algorithms.Algorithm;

class InjectedKey {
    @Value("${signing.key}")
    private String key = "only a default";

    void sign() {
        // safe: java.hardcoded-key
        Algorithm.HMAC256(key);
    }
}
