import com.auth0.jwt.JWT;
import jakarta.servlet.http.*;

// flagged: java.debug
@EnableWebSecurity(debug = true)
class Settings {
    void remember(HttpServletResponse response, String token) {
        // flagged: java.cookie-not-secure, java.cookie-not-httponly
        Cookie cookie = new Cookie("auth_token", token);
        response.addCookie(cookie);
    }

    void rememberSafely(HttpServletResponse response, String token) {
        // safe: java.cookie-not-secure, java.cookie-not-httponly
        Cookie cookie = new Cookie("auth_token", token);
        cookie.setSecure(true);
        cookie.setHttpOnly(true);
        response.addCookie(cookie);
    }

    void loosen(Cookie cookie) {
        // flagged: java.cookie-not-secure
        cookie.setSecure(false);
    }

    void pages(HttpSecurity http) throws Exception {
        // flagged: java.csrf
        http.csrf(AbstractHttpConfigurer::disable);
        http.cors(withDefaults())
            // flagged: java.csrf
            .csrf(csrf -> csrf.disable());
        // flagged: java.session-fixation
        http.sessionManagement(sessions -> sessions.sessionFixation().none());
    }

    void api(HttpSecurity http, WebSecurity web) throws Exception {
        // safe: java.csrf
        http.csrf().disable().sessionManagement().sessionCreationPolicy(SessionCreationPolicy.STATELESS);
        // safe: java.session-fixation
        http.sessionManagement().sessionFixation().changeSessionId();
        // safe: java.debug
        web.debug(isDevelopment);
    }

    void anyOrigin(CorsConfiguration cors) {
        // flagged: java.cors
        cors.setAllowedOriginPatterns(List.of("*"));
        cors.setAllowCredentials(true);
    }

    void byEnvironment(CorsConfiguration cors) {
        cors.setAllowCredentials(true);
        if (settings.isDevMode()) {
            // safe: java.cors
            cors.addAllowedOriginPattern("*");
        }
        if (!settings.isDevMode()) {
            // flagged: java.cors
            cors.addAllowedOriginPattern("*");
        }
        if (settings.isDevMode()) {
            cors.setMaxAge(0L);
        } else {
            // flagged: java.cors
            cors.addAllowedOriginPattern("*");
        }
    }

    void publicApi(CorsConfiguration cors) {
        // safe: java.cors
        cors.addAllowedOrigin("*");
    }

    void tokens(String token) {
        // flagged: java.jwt-unverified
        Jwts.parser().setSigningKey(key).parse(token);
        // safe: java.jwt-unverified
        Jwts.parser().setSigningKey(key).parseClaimsJws(token);
        // flagged: java.jwt-decoded
        JWT.decode(token).getSubject();
    }

    void tls(HttpsURLConnection connection) throws Exception {
        // flagged: java.tls-unverified
        connection.setHostnameVerifier((host, session) -> true);
        // safe: java.tls-unverified
        connection.setHostnameVerifier((host, session) -> host.equals(expected));
        // flagged: java.weak-tls
        SSLContext.getInstance("TLSv1");
        // safe: java.weak-tls
        SSLContext.getInstance("TLSv1.3");
    }
}

class TrustEveryone implements X509TrustManager {
    // flagged: java.tls-unverified
    public void checkServerTrusted(X509Certificate[] chain, String type) {}
}
