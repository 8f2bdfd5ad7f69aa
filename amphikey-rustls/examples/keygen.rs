//! Makes an identity for the other examples: `keygen NAME` writes `NAME.key` and `NAME.pub`.

use std::error::Error;
use std::io::Write;
use std::{env, fs};

use amphikey::{Algorithm, Identity};

fn main() -> Result<(), Box<dyn Error>> {
    let name = env::args().nth(1).ok_or("usage: keygen NAME")?;
    let rng = &mut rand::rng();
    let identity = Identity::generate(Algorithm::Raccoon, rng)?;

    let mut private = fs::File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut private, 0o600);
    let mut file = private
        .write(true)
        .create_new(true)
        .open(format!("{name}.key"))?;
    file.write_all(identity.to_pem(rng)?.as_bytes())?;
    fs::write(format!("{name}.pub"), identity.public_key().to_pem())?;
    println!("{}", identity.fingerprint());
    Ok(())
}
