//! The client on a made-up network. It records each address that is dialled, and connects only to the test's server.

use std::io::{BufRead, BufReader, Write};
use std::net::{IpAddr, SocketAddr, TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use trimsail_base::{Cancel, Code, Result};
use trimsail_web::{Caps, Client, Deadline, Fetched, Guard, Network, Pending, Url};

const PUBLIC: &str = "11.0.0.1";

struct Recorder {
    /// Each look-up takes the next answer. The last is repeated.
    answers: Mutex<Vec<&'static str>>,
    dialled: Mutex<Vec<String>>,
    server: SocketAddr,
}

impl Network for Recorder {
    fn resolve(&self, _: &str) -> Pending<Vec<IpAddr>> {
        let mut answers = self.answers.lock().unwrap();
        let answer = if answers.len() > 1 { answers.remove(0) } else { answers[0] };
        Box::pin(async move { Ok(answer.split(' ').map(|address| address.parse().unwrap()).collect()) })
    }

    fn dial(&self, address: SocketAddr) -> Pending<tokio::net::TcpStream> {
        self.dialled.lock().unwrap().push(address.to_string());
        Box::pin(tokio::net::TcpStream::connect(self.server))
    }
}

fn answer(mut stream: TcpStream) -> std::io::Result<()> {
    let lines = BufReader::new(&stream).lines().map_while(Result::ok);
    let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
    let Some(path) = head.first().and_then(|line| line.split(' ').nth(1)) else { return Ok(()) };
    let mut start = |rest: &str| write!(stream, "HTTP/1.1 {rest}\r\nConnection: close\r\n\r\n");
    match path.split_once('?').unwrap_or((path, "")) {
        ("/to", target) => start(&format!("302 Found\r\nSet-Cookie: a=b\r\nLocation: {target}")),
        ("/loop", _) => start("302 Found\r\nLocation: /loop"),
        ("/head", _) => start("200 OK").and_then(|()| stream.write_all(head.join("\n").as_bytes())),
        ("/bytes", count) => start("200 OK").and_then(|()| stream.write_all(&vec![0; count.parse().unwrap()])),
        ("/short", _) => start("200 OK\r\nContent-Length: 100").and_then(|()| stream.write_all(b"half")),
        ("/endless", _) => start("200 OK").and_then(|()| std::io::copy(&mut std::io::repeat(0), &mut stream).map(drop)),
        ("/bomb", _) => {
            start("200 OK\r\nContent-Encoding: gzip")?;
            let mut packer = flate2::write::GzEncoder::new(stream, flate2::Compression::fast());
            packer.write_all(&vec![0; 1 << 20]).and_then(|()| packer.try_finish())
        }
        ("/drip", _) => {
            start("200 OK")?;
            loop {
                stream.write_all(b".")?;
                std::thread::sleep(Duration::from_millis(20));
            }
        }
        _ => start("404 Not Found"),
    }
}

struct Rig {
    network: Arc<Recorder>,
    client: Client,
}

impl Rig {
    fn new(guard: Guard, answers: &[&'static str]) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = listener.local_addr().unwrap();
        std::thread::spawn(move || listener.incoming().flatten().for_each(|s| drop(std::thread::spawn(|| answer(s)))));
        let network = Arc::new(Recorder { answers: answers.to_vec().into(), dialled: Mutex::default(), server });
        let caps = Caps { html_bytes: 20_000, image_bytes: 20_000, retained_bytes: 50_000, ..Caps::default() };
        Self { client: Client::new(&guard.on(network.clone()), Caps { parallel_requests: 1, ..caps }), network }
    }

    fn public() -> Self {
        Self::new(Guard::internet(), &[PUBLIC])
    }

    fn page(&self, url: &str) -> Result<Fetched> {
        self.client.page(&url.parse().unwrap(), &seconds(10))
    }

    fn dialled(&self) -> Vec<String> {
        self.network.dialled.lock().unwrap().clone()
    }
}

fn seconds(count: u64) -> Deadline {
    Deadline::after(Duration::from_secs(count), &Cancel::default())
}

#[test]
fn no_spelling_of_a_denied_address_is_dialled() {
    let rig = Rig::public();
    let hosts = "127.0.0.1 2130706433 0x7f000001 017700000001 0177.0.0.1 0x7f.1 127.1 127.0.0.1. %31%32%37.0.0.1 \
        １２７。０。０。１ 0 10.1 [::1] [::] [::ffff:127.0.0.1] [0:0:0:0:0:ffff:a00:1] [64:ff9b::a00:1] [2002:a00:1::]";
    for host in hosts.split_whitespace() {
        for scheme in ["http", "https"] {
            assert_eq!(rig.page(&format!("{scheme}://{host}/")).unwrap_err().code, Code::BlockedUrl, "{host}");
        }
    }
    for url in ["ftp://site.test/", "file:///page.html", "http://me:secret@site.test/", "http://me@site.test/"] {
        assert_eq!(rig.page(url).unwrap_err().code, Code::BlockedUrl, "{url}");
    }
    assert_eq!(rig.dialled(), [""; 0]);
}

#[test]
fn a_name_is_refused_if_any_of_its_addresses_is() {
    let rig = Rig::new(Guard::internet(), &["11.0.0.1 10.0.0.1"]);
    assert_eq!(rig.page("http://site.test/head").unwrap_err().code, Code::BlockedUrl);
    assert_eq!(rig.dialled(), [""; 0]);
}

#[test]
fn a_name_that_changes_its_answer_is_checked_again() {
    let rig = Rig::new(Guard::internet(), &[PUBLIC, "127.0.0.1"]);
    assert_eq!(rig.page("http://site.test/to?/head").unwrap_err().code, Code::BlockedUrl);
    assert_eq!(rig.dialled(), ["11.0.0.1:80"]);
}

#[test]
fn every_redirect_is_checked() {
    for target in ["http://10.0.0.1/", "//0x7f.1:8080/", "file:///page.html", "http://me:secret@site.test/"] {
        let rig = Rig::public();
        assert_eq!(rig.page(&format!("http://site.test/to?{target}")).unwrap_err().code, Code::BlockedUrl, "{target}");
        assert_eq!(rig.dialled(), ["11.0.0.1:80"]);
    }
}

#[test]
fn five_redirects_are_followed_without_cookies_and_no_more() {
    let rig = Rig::public();
    let page = rig.page("http://site.test/to?/to?/to?/to?/to?/head").unwrap();
    assert_eq!(page.url.as_str(), "http://site.test/head");
    assert!(!String::from_utf8(page.body).unwrap().to_lowercase().contains("cookie"));
    assert!(rig.page("http://site.test/loop").unwrap_err().message.contains("more than 5 times"));
    assert_eq!(rig.dialled().len(), 12);
}

#[test]
fn an_allowed_host_opens_one_port_under_one_name() {
    for guard in [Guard::internet(), Guard::closed()] {
        let rig = Rig::new(guard.allowing(["DEV.test:3000".parse().unwrap()]), &["10.0.0.1"]);
        assert!(rig.page("http://dev.test:3000/head").is_ok());
        for url in ["http://dev.test:3001/head", "http://other.test:3000/head", "http://10.0.0.1:3000/head"] {
            assert_eq!(rig.page(url).unwrap_err().code, Code::BlockedUrl, "{url}");
        }
        assert_eq!(rig.dialled(), ["10.0.0.1:3000"]);
    }
}

#[test]
fn a_closed_guard_refuses_public_hosts_too() {
    let rig = Rig::new(Guard::closed(), &[PUBLIC]);
    assert_eq!(rig.page("http://site.test/head").unwrap_err().code, Code::BlockedUrl);
    assert_eq!(rig.dialled(), [""; 0]);
}

#[test]
fn a_page_past_a_cap_is_returned_as_far_as_it_came() {
    let rig = Rig::public();
    for path in ["endless", "bomb"] {
        let page = rig.page(&format!("http://site.test/{path}")).unwrap();
        assert_eq!((page.body.len(), page.cut.unwrap().code), (20_000, Code::LimitExceeded), "{path}");
    }
    assert!(rig.page("http://site.test/bytes?20000").unwrap().cut.is_none());
    let slow = rig.client.page(&"http://site.test/drip".parse().unwrap(), &seconds(1)).unwrap();
    assert_eq!(slow.cut.unwrap().context["limit"], "time");
}

#[test]
fn images_are_whole_or_fail_and_share_one_budget() {
    let paths = ["bytes?20000", "endless", "short", "absent", "bytes?20000", "bytes?20000", "bytes?10"];
    let urls: Vec<Url> = paths.iter().map(|path| format!("http://site.test/{path}").parse().unwrap()).collect();
    let answers = Rig::public().client.images(&urls, &seconds(10));
    let outcomes: Vec<_> =
        answers.into_iter().map(|got| got.map(|image| image.body.len()).map_err(|e| e.code)).collect();
    let (limit, failed) = (Err(Code::LimitExceeded), Err(Code::FetchFailed));
    assert_eq!(outcomes, [Ok(20_000), limit, failed, failed, Ok(20_000), limit, Ok(10)]);
}

#[test]
fn a_cancelled_fetch_dials_nothing() {
    let (rig, cancel) = (Rig::public(), Cancel::default());
    cancel.cancel();
    let page =
        rig.client.page(&"http://site.test/head".parse().unwrap(), &Deadline::after(Duration::from_secs(10), &cancel));
    assert_eq!(page.unwrap_err().code, Code::Cancelled);
    assert_eq!(rig.dialled(), [""; 0]);
}
