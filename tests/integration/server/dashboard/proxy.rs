//! A proxy that serves a server under a prefix, strips that from each request, and rewrites nothing.

use std::{
    io::{self, BufRead, BufReader, Write},
    net::{TcpListener, TcpStream},
    thread,
};

pub const PREFIX: &str = "/tools/bot";

/// Returns the proxy's `HOST:PORT`. It lasts as long as the test.
pub fn in_front_of(server: &str) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (address, server) = (listener.local_addr().unwrap().to_string(), server.to_owned());
    thread::spawn(move || {
        for client in listener.incoming().flatten() {
            let server = server.clone();
            thread::spawn(move || forward(&client, &server));
        }
    });
    address
}

fn forward(mut client: &TcpStream, server: &str) -> io::Result<()> {
    let mut lines = BufReader::new(client).lines().map_while(Result::ok);
    let Some(first) = lines.next() else { return Ok(()) };
    let headers = lines.take_while(|line| !line.is_empty());
    let headers = headers.filter(|line| !line.to_lowercase().starts_with("connection:"));
    let headers = String::from_iter(headers.map(|line| line + "\r\n"));
    let Some(rest) = first.strip_prefix(&format!("GET {PREFIX}/")) else {
        return client.write_all(b"HTTP/1.0 404 Not Found\r\n\r\nOutside the prefix.");
    };
    let mut server = TcpStream::connect(server)?;
    server.write_all(format!("GET /{rest}\r\n{headers}Connection: close\r\n\r\n").as_bytes())?;
    io::copy(&mut server, &mut client).map(drop)
}
