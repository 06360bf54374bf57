id: js-shell-injection
invalid:
  - 'const { exec } = require("child_process"); exec(`ls ${name}`);'
  - 'import cp from "node:child_process"; cp.execSync("ls " + name);'
  - 'require("child_process").exec("ls " + name);'
valid:
  - 'const { execFile } = require("child_process"); execFile("ls", [name]);'
  - 'const { exec } = require("child_process"); exec(`ls ${quote(name)} ${DIR}`);'
  - 'const cp = require("child_process"); pattern.exec("a" + name);'
---
id: js-sql-injection
invalid:
  - 'db.query(`SELECT * FROM users WHERE id = ${id}`);'
  - 'db.query("SELECT * FROM users WHERE name = ''" + name + "''");'
valid:
  - 'db.query("SELECT * FROM users WHERE id = $1", [id]);'
  - 'sql`SELECT * FROM users WHERE id = ${id}`;'
  - 'db.query(`SELECT * FROM ${table} WHERE id = $${index}`, values);'
---
id: js-eval
invalid:
  - 'eval(text);'
valid:
  - 'eval("require");'
  - 'page.eval(text);'
---
id: js-dynamic-code
invalid:
  - 'new Function("row", body);'
  - 'vm.runInNewContext(source);'
valid:
  - 'new Function("return this");'
---
id: js-unsafe-deserialisation
invalid:
  - 'const s = require("node-serialize"); s.unserialize(text);'
valid:
  - 'const s = require("php-serialize"); s.unserialize(text);'
---
id: js-tls-unverified
invalid:
  - 'new https.Agent({ rejectUnauthorized: false });'
valid:
  - 'new https.Agent({ rejectUnauthorized: strict });'
  - 'tls.createServer({ requestCert: true, rejectUnauthorized: false });'
---
id: js-tls-disabled-globally
invalid:
  - 'process.env.NODE_TLS_REJECT_UNAUTHORIZED = "0";'
valid:
  - 'process.env.NODE_TLS_REJECT_UNAUTHORIZED = "1";'
---
id: js-path-traversal
invalid:
  - 'fs.readFileSync(path.join(dir, req.query.name));'
  - 'res.sendFile(dir + req.params.name);'
valid:
  - 'res.sendFile(req.params.name, { root: dir });'
  - 'fs.writeFile(target, req.body.text, done);'
  - 'fs.readFileSync(path.join(dir, path.basename(req.query.name)));'
---
id: js-reflected-html
invalid:
  - 'res.send(`<p>${req.query.name}</p>`);'
valid:
  - 'res.send(`<p>${escape(req.query.name)}</p>`);'
---
id: js-dom-injection
invalid:
  - 'node.innerHTML = `<b>${name}</b>`;'
valid:
  - 'node.innerHTML = "";'
  - 'node.textContent = `<b>${name}</b>`;'
---
id: js-jwt-unsigned
invalid:
  - 'jwt.verify(token, key, { algorithms: ["HS256", "none"] });'
valid:
  - 'jwt.verify(token, key, { algorithms: ["HS256"] });'
---
id: debug-leftover
invalid:
  - 'debugger;'
  - 'it.only("works", run);'
  - 'console.log("DEBUG", rows);'
valid:
  - 'const tool = "debugger";'
  - 'console.log("Done");'
