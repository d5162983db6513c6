// Apache or nginx with PHP-FPM, and MariaDB, each in a scratch folder and on loopback.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { connect, createServer } from "node:net";
import { userInfo } from "node:os";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";

const env = { ...process.env, PATH: `${process.env.PATH}:/usr/sbin` };
const user = userInfo().username;

function findProgram(pattern) {
  const programs = env.PATH.split(":").filter(existsSync).flatMap((folder) => readdirSync(folder));
  const program = programs.find((name) => pattern.test(name));
  if (!program) throw new Error(`no program matches ${pattern}; run scripts/test`);
  return program;
}

/** Starts a server in a process group of its own, adds it to `running`, and waits until it listens at `address`. */
async function start(running, pattern, args, address) {
  const server = spawn(findProgram(pattern), args, { env, detached: true, stdio: ["ignore", "ignore", "pipe"] });
  running.push(server);
  let said = "";
  server.stderr.on("data", (text) => (said += text));
  while (server.exitCode === null) {
    const socket = connect(address);
    const isUp = await once(socket, "connect").then(() => true, () => false);
    socket.destroy();
    if (isUp) return;
    await setTimeout(50);
  }
  throw new Error(said);
}

async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return { port, host: "127.0.0.1" };
}

/** Returns the constants by which WordPress reaches an empty database. */
export async function startMariaDb(running, scratch) {
  const socket = join(scratch, "db.sock");
  const options = ["--no-defaults", `--datadir=${join(scratch, "db")}`, "--innodb-log-file-size=8M", "--innodb-flush-log-at-trx-commit=0"];
  // A folder is a database, and without grants the server needs no tables of its own.
  mkdirSync(join(scratch, "db/wordpress"), { recursive: true });
  const access = [`--user=${user}`, `--socket=${socket}`, "--skip-networking", "--skip-grant-tables"];
  await start(running, /^mariadbd$/, [...options, ...access], { path: socket });
  return { DB_HOST: `localhost:${socket}`, DB_USER: "root" };
}

const apacheSettings = ({ scratch, documents, port, php, rewrites }) => `
  ${["mpm_event", "authz_core", "dir", "mime", "rewrite", "proxy", "proxy_fcgi"].map((name) => `LoadModule ${name}_module /usr/lib/apache2/modules/mod_${name}.so`).join("\n")}
  ServerName 127.0.0.1
  Listen 127.0.0.1:${port}
  ${user === "root" ? "User nobody\nGroup nogroup" : ""}
  PidFile ${scratch}/server.pid
  ErrorLog ${scratch}/server.log
  TypesConfig /dev/null
  AddType text/css .css
  AddType text/javascript .js
  DocumentRoot ${documents}
  DirectoryIndex index.php
  <Directory ${documents}>
    AllowOverride ${rewrites ? "All" : "None"}
  </Directory>
  <FilesMatch \\.php$>
    SetHandler "proxy:unix:${php}|fcgi://localhost"
  </FilesMatch>`;

const nginxSettings = ({ scratch, documents, port, php, folder, rewrites }) => `
  daemon off;
  pid ${scratch}/server.pid;
  events {}
  http {
    access_log off;
    client_max_body_size 8m;
    ${["client_body", "fastcgi", "proxy", "uwsgi", "scgi"].map((kind) => `${kind}_temp_path ${scratch}/${kind};`).join(" ")}
    types { text/css css; text/javascript js; }
    server {
      listen 127.0.0.1:${port};
      root ${documents};
      index index.php;
      ${rewrites ? `location ${folder}/ { try_files $uri $uri/ ${folder}/index.php?$args; }` : ""}
      location ~ \\.php$ { try_files $uri =404; include /etc/nginx/fastcgi.conf; fastcgi_param HTTP_HOST $http_host; fastcgi_pass unix:${php}; }
    }
  }`;

/** Serves `documents`, with WordPress in `folder`, and returns the origin. */
export async function startWebServer(running, kind, site) {
  const { scratch } = site;
  const php = join(scratch, "php.sock");
  const pool = [`listen = ${php}`, "listen.mode = 0666", "pm = static", "pm.max_children = 3", ...(user === "root" ? ["user = root"] : [])];
  writeFileSync(join(scratch, "php.conf"), ["[global]", `error_log = ${scratch}/php.log`, "[www]", ...pool].join("\n"));
  await start(running, /^php-fpm/, ["-F", "-R", "-y", join(scratch, "php.conf"), "-d", "opcache.revalidate_freq=0"], { path: php });

  const [address, settings] = [await freePort(), join(scratch, "server.conf")];
  writeFileSync(settings, (kind === "apache" ? apacheSettings : nginxSettings)({ ...site, ...address, php }));
  if (kind === "apache") await start(running, /^apache2$/, ["-d", scratch, "-f", settings, "-DFOREGROUND"], address);
  else await start(running, /^nginx$/, ["-e", join(scratch, "server.log"), "-c", settings], address);
  return `http://127.0.0.1:${address.port}`;
}
