import com.auth0.jwt.JWT;

class TokenReader {
    String subject(String token) {
        // safe: java.jwt-decoded
        String keyId = JWT.decode(token).getKeyId();
        return verifiers.get(keyId).verify(token).getSubject();
    }
}
