//! Looks for known secrets in any bytes: a log, an answer, a database or its dump.

use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::path::{Path, PathBuf};

use data_encoding::{BASE32_NOPAD, BASE64, BASE64_NOPAD, BASE64URL_NOPAD, Encoding};

use super::files_below;

/// Each spelling of a secret is cut into pieces of this length, and any one piece counts. So a part
/// of a secret is found too, and so is one that is wrapped over lines.
const PIECE: usize = 16;
/// A Raccoon private key starts with its public key, which ends before this.
const RACCOON_PUBLIC_PART: usize = 2400;

#[derive(Default)]
pub struct Secrets {
    /// In lower case, each with what it is a piece of.
    pieces: HashMap<[u8; PIECE], String>,
    values: BTreeSet<Vec<u8>>,
}

impl Secrets {
    pub fn add(&mut self, name: &str, secret: impl AsRef<[u8]>) {
        let secret = secret.as_ref();
        assert!(secret.len() >= PIECE, "{name} is too short to look for");
        if !self.values.insert(secret.into()) {
            return;
        }
        for (spelling, text) in spellings(secret) {
            let text = text.to_ascii_lowercase();
            let (pieces, _) = text.as_chunks();
            for piece in pieces.iter().chain(text.last_chunk()) {
                let finding = || format!("{name} ({spelling})");
                self.pieces.entry(*piece).or_insert_with(finding);
            }
        }
    }

    /// An API token, a login or a one-time link: text that ends in 32 bytes of base64url.
    pub fn add_bearer(&mut self, name: &str, text: &str) {
        let code = &text.as_bytes()[text.len() - 43..];
        self.add(name, BASE64URL_NOPAD.decode(code).unwrap());
        self.add(name, code);
    }

    pub fn add_enrolment_token(&mut self, name: &str, token: &str) {
        let code = token.rsplit('-').next().unwrap().to_uppercase();
        // The hub's fingerprint and the token's id come first, and are public.
        self.add(name, &BASE32_NOPAD.decode(code.as_bytes()).unwrap()[48..80]);
    }

    /// Skips what is public or encrypted. Every other block ends with its secret.
    pub fn add_pem(&mut self, name: &str, pem: &str) {
        let label = pem.lines().find(|line| line.starts_with("-----")).unwrap();
        let harmless = ["PUBLIC", "CERTIFICATE", "ENCRYPTED", "VAULT"];
        if harmless.iter().any(|word| label.contains(word)) {
            return;
        }
        let body: String = pem.split("-----").nth(2).unwrap().lines().collect();
        let content = BASE64.decode(body.as_bytes()).unwrap();
        let secret = content.get(RACCOON_PUBLIC_PART..);
        self.add(name, secret.unwrap_or(&content[content.len() - 32..]));
    }

    /// The keys that a state folder holds now.
    pub fn add_key_files(&mut self, owner: &str, folder: &Path) {
        for (path, content) in files_in(folder).iter().filter(|(path, _)| is_pem(path)) {
            let name = format!("{owner}'s {}", path.file_name().unwrap().display());
            self.add_pem(&name, str::from_utf8(content).unwrap());
        }
    }

    /// The names of the secrets in `bytes`, each with its spelling.
    pub fn found_in(&self, bytes: impl AsRef<[u8]>) -> BTreeSet<&str> {
        let text = bytes.as_ref().to_ascii_lowercase();
        // Most of a database is zeros, and hashing is slow in a test build.
        let windows = text.windows(PIECE).filter(|window| window[..8] != [0; 8]);
        let found = windows.filter_map(|window| self.pieces.get(window));
        found.map(String::as_str).collect()
    }

    #[track_caller]
    pub fn assert_none_in(&self, place: &str, bytes: impl AsRef<[u8]>) {
        let found = self.found_in(bytes);
        assert!(found.is_empty(), "{place} gives away {found:?}");
    }

    /// Searches all of a state folder but its key files, and returns the files that it has searched.
    #[track_caller]
    pub fn assert_none_beside_keys(&self, folder: &Path) -> Vec<PathBuf> {
        let mut searched = Vec::new();
        for (path, content) in files_in(folder) {
            if !is_pem(&path) && !path.ends_with("database.secret") {
                self.assert_none_in(path.to_str().unwrap(), content);
                searched.push(path);
            }
        }
        searched
    }
}

fn spellings(secret: &[u8]) -> Vec<(&'static str, Vec<u8>)> {
    let pairs: Vec<_> = secret.iter().map(|byte| hex::encode([*byte])).collect();
    let numbers: Vec<_> = secret.iter().map(u8::to_string).collect();
    let mut spellings = vec![
        ("raw", secret.into()),
        ("hex", pairs.concat().into()),
        ("hex", pairs.join(" ").into()),
        ("hex", pairs.join(":").into()),
        ("decimal", numbers.join(", ").into()),
        ("decimal", numbers.join(",").into()),
    ];
    // Inside longer data, these spell a secret differently for each place in a group of bytes.
    let grouped: [(_, Encoding, _); 3] = [
        ("base64", BASE64_NOPAD, 3),
        ("base64", BASE64URL_NOPAD, 3),
        ("base32", BASE32_NOPAD, 5),
    ];
    for (name, encoding, group) in grouped {
        for start in 0..group {
            let mut text = encoding.encode(&secret[start..]);
            // The last character may depend on what follows.
            text.pop();
            spellings.push((name, text.into()));
        }
    }
    spellings
}

fn is_pem(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "pem")
}

/// Leaves out files that a running node removes meanwhile.
fn files_in(folder: &Path) -> Vec<(PathBuf, Vec<u8>)> {
    let mut files = Vec::new();
    for path in files_below(folder) {
        match fs::read(&path) {
            Ok(content) => files.push((path, content)),
            Err(error) => assert!(!path.exists(), "{}: {error}", path.display()),
        }
    }
    files
}
