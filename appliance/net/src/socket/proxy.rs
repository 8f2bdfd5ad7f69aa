//! A connection through an HTTP proxy, by CONNECT (RFC 9110, section 9.3.6).

use std::io;
use std::time::Duration;

use amphikey_model::config::Proxy;
use amphikey_model::endpoint::Endpoint;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::time::timeout;
use zeroize::Zeroizing;

use super::connect_tcp;

/// As long as a lookup and a connection may take without a proxy.
const ANSWER_TIMEOUT: Duration = Duration::from_secs(25);
const MAX_HEADER_LEN: usize = 16 * 1024;
const MAX_HEADER_LINES: usize = 100;

/// Connects over TCP, through the proxy if there is one. That then resolves the host's name.
/// Its refusal of the login or the host is [`io::ErrorKind::PermissionDenied`].
pub async fn connect_via(proxy: Option<&Proxy>, to: &Endpoint) -> io::Result<TcpStream> {
    match proxy {
        Some(proxy) => connect(proxy, to, ANSWER_TIMEOUT).await,
        None => connect_tcp(to).await,
    }
}

async fn connect(proxy: &Proxy, to: &Endpoint, patience: Duration) -> io::Result<TcpStream> {
    Proxy::check_hubs(std::slice::from_ref(to)).map_err(io::Error::other)?;
    let blame = |it: io::Error| io::Error::new(it.kind(), format!("{} {it}", proxy.describe()));
    let stream = connect_tcp(&proxy.address).await;
    let mut stream = stream.map_err(|error| blame(failure(format!("is unreachable: {error}"))))?;
    let opened = timeout(patience, open(&mut stream, proxy, &to.authority())).await;
    let stalled = |_| {
        Err(failure(format!(
            "has not answered in {} s",
            patience.as_secs()
        )))
    };
    opened.unwrap_or_else(stalled).map_err(blame)?;
    Ok(stream)
}

/// An error quotes nothing that the proxy says, since that may repeat the login.
async fn open(stream: &mut TcpStream, proxy: &Proxy, target: &str) -> io::Result<()> {
    let start = format!("CONNECT {target} HTTP/1.1\r\nHost: {target}\r\nUser-Agent: amphikey\r\n");
    let request = Zeroizing::new(match &proxy.login {
        Some(login) => {
            let header = "Proxy-Authorization: Basic ";
            [&start, header, &login.to_base64(), "\r\n\r\n"].concat()
        }
        None => start + "\r\n",
    });
    stream.write_all(request.as_bytes()).await.map_err(broke)?;
    loop {
        let (status, offers_other_logins) = read_header(stream).await?;
        let cause = match status {
            100..200 => continue,
            200..300 => return Ok(()),
            407 if offers_other_logins => {
                "takes no Basic login, which is all that we speak (407)".into()
            }
            401 | 407 if proxy.login.is_some() => "refuses the login (407)".into(),
            407 => "wants a login (407)".into(),
            403 => format!("forbids connections to {target} (403)"),
            500 | 502..=504 => format!("cannot reach {target} ({status})"),
            _ => format!("refuses to connect to {target} ({status})"),
        };
        return Err(match status {
            401 | 403 | 407 => io::Error::new(io::ErrorKind::PermissionDenied, cause),
            _ => failure(cause),
        });
    }
}

/// The status, and whether the proxy names ways to log in of which Basic is none. Whatever follows
/// the header stays in the socket.
async fn read_header(stream: &mut TcpStream) -> io::Result<(u16, bool)> {
    let (mut bytes, mut taken) = (vec![0; MAX_HEADER_LEN], 0);
    while taken < MAX_HEADER_LEN {
        let seen = taken + stream.peek(&mut bytes[taken..]).await.map_err(broke)?;
        if seen == taken {
            return Err(failure("has closed the connection without an answer"));
        }
        let mut lines = [httparse::EMPTY_HEADER; MAX_HEADER_LINES];
        let mut answer = httparse::Response::new(&mut lines);
        let (end, found) = match answer.parse(&bytes[..seen]) {
            Ok(httparse::Status::Complete(len)) => {
                (len, answer.code.zip(Some(lacks_basic(&answer))))
            }
            Ok(httparse::Status::Partial) => (seen, None),
            Err(httparse::Error::TooManyHeaders) => break,
            Err(_) => return Err(failure("does not answer in HTTP")),
        };
        (stream.read_exact(&mut bytes[taken..end]).await).map_err(broke)?;
        match found {
            Some(found) => return Ok(found),
            None => taken = end,
        }
    }
    Err(failure(format!(
        "answers with a header of over {MAX_HEADER_LEN} bytes or {MAX_HEADER_LINES} lines"
    )))
}

fn lacks_basic(answer: &httparse::Response<'_, '_>) -> bool {
    let is_offer = |it: &&httparse::Header<'_>| it.name.eq_ignore_ascii_case("proxy-authenticate");
    let mut offers = answer.headers.iter().filter(is_offer).peekable();
    offers.peek().is_some()
        && !offers.any(|it| {
            it.value
                .windows(5)
                .any(|it| it.eq_ignore_ascii_case(b"basic"))
        })
}

fn broke(error: io::Error) -> io::Error {
    failure(format!("has broken the connection: {error}"))
}

fn failure(what: impl Into<String>) -> io::Error {
    io::Error::other(what.into())
}

#[cfg(test)]
mod tests {
    use tokio::net::TcpListener;

    use super::*;

    /// Dials through a proxy that writes these pieces, and then closes unless there are none.
    /// Returns its request, and what follows its header or else the error.
    async fn through(pieces: &[&[u8]], login: Option<&str>) -> (String, String) {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let mut proxy: Proxy = listener.local_addr().unwrap().to_string().parse().unwrap();
        proxy.login = login.map(|it| it.parse().unwrap());
        let serve = async {
            let (mut stream, mut request) = (listener.accept().await.unwrap().0, Vec::new());
            while !request.ends_with(b"\r\n\r\n") {
                request.push(stream.read_u8().await.unwrap());
            }
            stream.set_nodelay(true).unwrap();
            for piece in pieces {
                let _ = stream.write_all(piece).await;
                tokio::task::yield_now().await;
            }
            (
                String::from_utf8(request).unwrap(),
                pieces.is_empty().then_some(stream),
            )
        };
        let dial = async {
            let patience = Duration::from_secs(if pieces.is_empty() { 1 } else { 60 });
            let (hub, mut rest) = ("tcp://[2001:db8::7]:1154".parse().unwrap(), String::new());
            let mut stream = connect(&proxy, &hub, patience).await?;
            stream.read_to_string(&mut rest).await.map(|_| rest)
        };
        let ((request, _open), outcome) = tokio::join!(serve, dial);
        let named = |error: io::Error| error.to_string().replacen(&proxy.describe(), "it", 1);
        (request, outcome.unwrap_or_else(named))
    }

    #[tokio::test]
    async fn no_byte_behind_the_header_is_lost() {
        let answer =
            b"HTTP/1.1 100 Continue\r\n\r\nHTTP/1.0 200 OK\r\nContent-Length: 9\r\n\r\nhello";
        for pieces in [vec![&answer[..]], answer.chunks(1).collect()] {
            let (request, rest) = through(&pieces, Some("Aladdin:open sesame")).await;
            assert_eq!(rest, "hello");
            assert_eq!(
                request,
                "CONNECT [2001:db8::7]:1154 HTTP/1.1\r\nHost: [2001:db8::7]:1154\r\nUser-Agent: amphikey\r\n\
                 Proxy-Authorization: Basic QWxhZGRpbjpvcGVuIHNlc2FtZQ==\r\n\r\n"
            );
        }
    }

    #[tokio::test]
    async fn each_failure_names_the_proxy_and_its_cause() {
        let endless = format!("HTTP/1.1 200 OK\r\nVia: {}", "x".repeat(MAX_HEADER_LEN));
        for (answer, cause) in [
            (
                "HTTP/1.1 403 No\r\n\r\n",
                "it forbids connections to [2001:db8::7]:1154",
            ),
            ("HTTP/1.1 407 No\r\n\r\n", "it wants a login"),
            (
                "HTTP/1.1 407 No\r\nProxy-Authenticate: NTLM\r\n\r\n",
                "it takes no Basic",
            ),
            ("HTTP/1.1 503 No\r\n\r\n", "it cannot reach"),
            ("HTTP/1.1 302 Found\r\n\r\n", "it refuses to connect"),
            ("SSH-2.0-OpenSSH\r\n", "it does not answer in HTTP"),
            ("HTTP/1.1 200 OK\r\n", "it has closed the connection"),
            (&endless, "it answers with a header of over"),
        ] {
            let (_, error) = through(&[answer.as_bytes()], None).await;
            assert!(error.starts_with(cause), "{error}");
        }
        assert_eq!(through(&[], None).await.1, "it has not answered in 1 s");
    }
}
