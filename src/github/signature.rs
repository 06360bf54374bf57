//! Checks that a webhook delivery came from someone who holds the secret.

use aws_lc_rs::hmac;
use secrecy::{ExposeSecret, SecretString};

/// Whether `header`, the value of `X-Hub-Signature-256`, signs the raw `body`. Takes constant time.
pub fn verify_signature(secret: &SecretString, header: &str, body: &[u8]) -> bool {
    let Some(Ok(digest)) = header.strip_prefix("sha256=").map(hex::decode) else {
        return false;
    };
    let key = hmac::Key::new(hmac::HMAC_SHA256, secret.expose_secret().as_bytes());
    hmac::verify(&key, body, &digest).is_ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    const SIGNED: &str = "sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17";

    #[test]
    fn only_the_documented_signature_of_the_documented_body_passes() {
        let secret = SecretString::from("It's a Secret to Everybody");
        assert!(verify_signature(&secret, SIGNED, b"Hello, World!"));
        assert!(!verify_signature(&secret, SIGNED, b"Hello, World!\n"));
        for header in ["", "sha256=", "sha256=zz", &SIGNED[7..], &SIGNED[..SIGNED.len() - 2]] {
            assert!(!verify_signature(&secret, header, b"Hello, World!"), "{header}");
        }
    }
}
