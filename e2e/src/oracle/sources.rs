//! Git repositories and chart repositories, served on loopback.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::Arc;
use std::thread;

use anyhow::{Context, Result, anyhow};
use tiny_http::{Header, Request, Response, Server};

use crate::{program, run};

/// Serves the files of a folder, and the Git repositories in it by Git's smart protocol.
pub struct Sources {
    server: Arc<Server>,
    folder: PathBuf,
}

impl Sources {
    /// It stops when dropped.
    pub fn serve(folder: &Path) -> Result<Self> {
        Self::serve_guarded(folder, |_| None)
    }

    /// Like [`serve`](Self::serve). A request for which `guard` gives a status is answered with that.
    pub fn serve_guarded(
        folder: &Path,
        guard: impl Fn(&Request) -> Option<u16> + Send + 'static,
    ) -> Result<Self> {
        fs::create_dir_all(folder)?;
        let server = Arc::new(Server::http("127.0.0.1:0").map_err(|error| anyhow!(error))?);
        let (listener, root) = (server.clone(), folder.to_owned());
        thread::spawn(move || {
            for request in listener.incoming_requests() {
                let (root, refusal) = (root.clone(), guard(&request));
                thread::spawn(move || {
                    answer(request, &root, refusal)
                        .inspect_err(|error| eprintln!("sources: {error:#}"))
                });
            }
        });
        Ok(Self { server, folder: folder.to_owned() })
    }

    /// The folder that is served as [`url`](Self::url) of the same name.
    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.join(name)
    }

    /// The address of a file or a repository.
    pub fn url(&self, name: &str) -> String {
        format!("http://{}/{name}", self.server.server_addr())
    }

    /// Commits all that is in a folder to its branch `main`.
    pub fn commit(&self, name: &str) -> Result<()> {
        let git = |arguments: &[&str]| {
            let mut git = program("git")?;
            git.env("GIT_CONFIG_GLOBAL", "/dev/null").args([
                "-c",
                "user.name=test",
                "-c",
                "user.email=test@localhost",
            ]);
            run(git.current_dir(self.path(name)).args(arguments)).map(drop)
        };
        git(&["init", "--quiet", "--initial-branch=main", "--template="])?;
        git(&["add", "--all"])?;
        git(&["commit", "--quiet", "--allow-empty", "--message=Change"])
    }

    /// Packs a chart into the chart repository of this name, and returns the archive.
    pub fn publish(&self, name: &str, chart: &Path) -> Result<PathBuf> {
        let said = run(program("helm")?
            .arg("package")
            .arg(chart)
            .arg("--destination")
            .arg(self.path(name)))?;
        run(program("helm")?
            .args(["repo", "index", "--url", &self.url(name)])
            .arg(self.path(name)))?;
        Ok(said.trim().rsplit_once(": ").context("helm did not name the archive")?.1.into())
    }
}

impl Drop for Sources {
    fn drop(&mut self) {
        self.server.unblock();
    }
}

fn header(name: &str, value: &str) -> Result<Header> {
    Header::from_bytes(name, value).map_err(|()| anyhow!("{name}: {value} is no header"))
}

fn answer(mut request: Request, root: &Path, refusal: Option<u16>) -> Result<()> {
    if let Some(status) = refusal {
        return Ok(request
            .respond(Response::empty(status).with_header(header("WWW-Authenticate", "Basic")?))?);
    }
    let url = request.url().to_owned();
    let (path, query) = url.split_once('?').unwrap_or((&url, ""));
    if !path.ends_with("/info/refs") && !path.ends_with("/git-upload-pack") {
        return Ok(match File::open(root.join(path.trim_start_matches('/'))) {
            Ok(file) => request.respond(Response::from_file(file)),
            Err(_) => request.respond(Response::empty(404)),
        }?);
    }
    let mut backend = program("git")?;
    backend.arg("http-backend").env("GIT_PROJECT_ROOT", root).env("GIT_HTTP_EXPORT_ALL", "1");
    backend
        .env("REQUEST_METHOD", request.method().as_str())
        .env("PATH_INFO", path)
        .env("QUERY_STRING", query);
    for (name, variable) in
        [("Content-Type", "CONTENT_TYPE"), ("Content-Encoding", "HTTP_CONTENT_ENCODING")]
    {
        let sent = request.headers().iter().find(|header| header.field.equiv(name));
        backend.envs(sent.map(|header| (variable, header.value.as_str())));
    }
    let mut body = Vec::new();
    request.as_reader().read_to_end(&mut body)?;
    let backend =
        backend.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
    backend.stdin.as_ref().context("git has no input")?.write_all(&body)?;
    let output = backend.wait_with_output()?.stdout;
    let end =
        output.windows(4).position(|bytes| bytes == b"\r\n\r\n").context("git sent no headers")?;
    let mut response = Response::from_data(&output[end + 4..]);
    for (name, value) in
        str::from_utf8(&output[..end])?.lines().filter_map(|line| line.split_once(": "))
    {
        response = match name {
            "Status" => response.with_status_code(value[..3].parse::<u16>()?),
            _ => response.with_header(header(name, value)?),
        };
    }
    Ok(request.respond(response)?)
}
