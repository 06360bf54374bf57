id: rust-shell-injection
invalid:
  - 'fn f() { Command::new("sh").arg("-c").arg(format!("ls {name}")).status(); }'
  - 'fn f() { std::process::Command::new("bash").args(["-c", &format!("ls {}", name)]).output(); }'
valid:
  - 'fn f() { Command::new("ls").arg(format!("--color={when}")).status(); }'
  - 'fn f() { Command::new("sh").arg("-c").arg("ls | wc -l").status(); }'
---
id: rust-sql-injection
invalid:
  - 'fn f() { db.execute(&format!("DELETE FROM users WHERE name = ''{name}''")); }'
valid:
  - 'fn f() { db.execute(&format!("DELETE FROM {table} WHERE name = $1"), [name]); }'
---
id: rust-tls-unverified
invalid:
  - 'fn f() { Client::builder().danger_accept_invalid_certs(true).build(); }'
valid:
  - 'fn f() { Client::builder().danger_accept_invalid_certs(insecure).build(); }'
  - 'fn f() { if insecure { builder.danger_accept_invalid_certs(true); } }'
---
id: rust-openssl-unverified
invalid:
  - 'fn f() { let mut b = SslConnector::builder(tls)?; b.set_verify(SslVerifyMode::NONE); }'
valid:
  - 'fn f() { let mut b = SslAcceptor::mozilla_modern(tls)?; b.set_verify(SslVerifyMode::NONE); }'
---
id: rust-jwt-unverified
invalid:
  - 'fn f() { validation.insecure_disable_signature_validation(); }'
valid:
  - 'fn f() { validation.set_audience(&["api"]); }'
---
id: rust-zip-traversal
invalid:
  - 'fn f() { let entry = zip.by_index(0)?; let path = dir.join(entry.name()); }'
valid:
  - 'fn f() { let entry = zip.by_index(0)?; let path = dir.join(entry.enclosed_name()?); }'
  - 'fn f() { let path = dir.join(package.name()); }'
---
id: rust-world-writable
invalid:
  - 'fn f() { Permissions::from_mode(0o777); }'
valid:
  - 'fn f() { Permissions::from_mode(0o755); }'
---
id: debug-leftover
invalid:
  - 'fn f() { dbg!(rows); }'
valid:
  - 'fn f() { debug!("rows"); }'
  - 'fn f() { let text = "dbg!(rows)"; }'
