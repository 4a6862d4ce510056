//! Headless Chromium, through `chromedriver` on the PATH. Pages get no JavaScript.

use std::io::{BufRead, BufReader};
use std::os::unix::fs::MetadataExt;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::time::Duration;

use base64::Engine as _;
use serde_json::{Value, json};
use trilha::net::reqwest::Method;
use trilha::net::{Client, Guard, Policy};
use trilha::testing::FakeResolver;

pub struct Browser {
    driver: Child,
    client: Client,
    session: String,
    profile: tempfile::TempDir,
}

impl Browser {
    pub async fn start() -> Self {
        let mut command = Command::new("chromedriver");
        command
            .arg("--port=0")
            .stdout(Stdio::piped())
            .process_group(0);
        let mut driver = command.spawn().expect("chromedriver is installed");
        let mut lines = BufReader::new(driver.stdout.as_mut().unwrap()).lines();
        let started = lines.find(|line| line.as_ref().unwrap().contains("successfully"));
        let started = started.unwrap().unwrap();
        let port = started.trim_end_matches('.').rsplit(' ').next().unwrap();
        let policy = Policy {
            allow_http: true,
            allow_private: true,
        };
        let resolver = Arc::new(FakeResolver::default());
        let mut browser = Self {
            driver,
            client: Client::new(Guard { policy, resolver }, None).unwrap(),
            session: format!("http://127.0.0.1:{port}/session"),
            profile: tempfile::tempdir().unwrap(),
        };
        let profile = format!("--user-data-dir={}", browser.profile.path().display());
        let mut args = vec![
            "--headless",
            "--disable-gpu",
            "--disable-quic",
            "--disable-background-networking",
            "--disable-component-update",
            "--disable-sync",
            "--hide-scrollbars",
            "--window-size=1200,900",
            "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
            &profile,
        ];
        let is_root = browser.profile.path().metadata().unwrap().uid() == 0;
        args.extend(is_root.then_some("--no-sandbox"));
        let prefs = json!({ "profile.managed_default_content_settings.javascript": 2 });
        let wanted = json!({
            "goog:chromeOptions": { "args": args, "prefs": prefs },
            "timeouts": { "implicit": 20_000 },
        });
        let session = browser
            .post("", json!({ "capabilities": { "alwaysMatch": wanted } }))
            .await;
        browser.session += &format!("/{}", session["sessionId"].as_str().unwrap());
        browser
    }

    pub async fn open(&self, url: &str) {
        self.post("/url", json!({ "url": url })).await;
    }

    /// Types into the field of this name.
    pub async fn fill(&self, name: &str, text: &str) {
        let field = self
            .find(&format!("//*[@name='{name}' and not(@type='hidden')]"))
            .await;
        self.post(&format!("{field}/clear"), json!({})).await;
        self.post(&format!("{field}/value"), json!({ "text": text }))
            .await;
    }

    /// Clicks the first button, link, summary, option or label that says exactly `text`.
    pub async fn click(&self, text: &str) {
        let clickable = "self::button or self::a or self::summary or self::option or self::label";
        let element = self
            .find(&format!("//*[{clickable}][normalize-space()='{text}']"))
            .await;
        self.post(&format!("{element}/click"), json!({})).await;
    }

    /// Clicks, and waits for the page that follows.
    pub async fn follow(&self, text: &str) {
        let before = self.find("/html").await;
        self.click(text).await;
        for _ in 0..1000 {
            if self.find("/html").await != before {
                return;
            }
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
        panic!("`{text}` led to no other page");
    }

    /// The text that a person sees.
    pub async fn text(&self) -> String {
        let path = format!("{}/text", self.find("//body").await);
        let text = self.call(Method::GET, &path, String::new()).await;
        text.as_str().unwrap().to_owned()
    }

    /// If `SCREENSHOTS` names a folder, saves the page there in light, in dark and on a phone.
    pub async fn screenshots(&self, name: &str) {
        let Ok(folder) = std::env::var("SCREENSHOTS") else {
            return;
        };
        for (look, scheme, width) in [
            ("dark", "dark", 1200),
            ("phone", "light", 390),
            ("light", "light", 1200),
        ] {
            let features = json!([{ "name": "prefers-color-scheme", "value": scheme }]);
            self.devtools(
                "Emulation.setEmulatedMedia",
                json!({ "features": features }),
            )
            .await;
            let screen =
                json!({ "width": width, "height": 700, "deviceScaleFactor": 1, "mobile": false });
            self.devtools("Emulation.setDeviceMetricsOverride", screen)
                .await;
            let shot = self
                .devtools(
                    "Page.captureScreenshot",
                    json!({ "captureBeyondViewport": true }),
                )
                .await;
            let png = base64::prelude::BASE64_STANDARD.decode(shot["data"].as_str().unwrap());
            std::fs::write(format!("{folder}/{name}-{look}.png"), png.unwrap()).unwrap();
        }
    }

    async fn devtools(&self, command: &str, params: Value) -> Value {
        self.post(
            "/goog/cdp/execute",
            json!({ "cmd": command, "params": params }),
        )
        .await
    }

    async fn find(&self, xpath: &str) -> String {
        let found = self
            .post("/element", json!({ "using": "xpath", "value": xpath }))
            .await;
        let id = found.as_object().unwrap().values().next().unwrap();
        format!("/element/{}", id.as_str().unwrap())
    }

    async fn post(&self, path: &str, body: Value) -> Value {
        self.call(Method::POST, path, body.to_string()).await
    }

    async fn call(&self, method: Method, path: &str, body: String) -> Value {
        let url = format!("{}{path}", self.session).parse().unwrap();
        let request = self.client.request(method, url).body(body.clone());
        let response = self.client.send(request.build().unwrap()).await.unwrap();
        let mut answer: Value = serde_json::from_slice(&response.bytes().await.unwrap()).unwrap();
        assert!(
            answer["value"].get("error").is_none(),
            "{path} {body}: {}",
            answer["value"]["message"]
        );
        answer["value"].take()
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        let group = format!("kill -KILL -{}", self.driver.id());
        let _ = Command::new("sh").args(["-c", &group]).status();
        let _ = self.driver.wait();
    }
}
