//! The conversation with the browser. Every new tab and frame is held until our script is in it.

use std::collections::HashMap;
use std::time::Duration;

use serde_json::{Value, json};

use super::SCREEN;
use super::connection::{CallId, Connection, Message};
use super::log::{Log, now};
use crate::Error;
use crate::recording::Event;

/// The script's own world, which pages cannot see into, and the function through which it reports.
const WORLD: &str = "tieout";
const BINDING: &str = "tieoutReport";
const QUALITY: u8 = 90;
/// Seconds after input or a load at which a picture is asked for, because a busy stream can drop its last frame.
const REFRESH: f64 = 0.2;
/// Seconds after which the first picture is asked for again. One that is asked for while the page changes may come
/// too early, or never.
const ASK_AGAIN: f64 = 2.0;

enum Awaited {
    Opening,
    Picture { tab: String },
}

struct Watcher<'a> {
    connection: Connection,
    log: &'a mut Log,
    /// Until the first tab has been sent there.
    url: Option<&'a str>,
    opened: bool,
    on_screen: bool,
    /// For the session of each tab and frame, the session of its tab.
    tabs: HashMap<String, String>,
    awaited: HashMap<CallId, Awaited>,
    refresh_at: HashMap<String, f64>,
}

pub(super) async fn watch(
    endpoint: &str,
    url: &str,
    log: &mut Log,
    ready: impl FnOnce(),
) -> Result<(), Error> {
    let connection = Connection::open(endpoint).await?;
    let (tabs, awaited, refresh_at) = Default::default();
    let mut watcher = Watcher {
        connection,
        log,
        url: Some(url),
        opened: false,
        on_screen: false,
        tabs,
        awaited,
        refresh_at,
    };
    watcher.hold_new_targets("");
    let watched = watcher.run(ready).await;
    watcher.send("", "Browser.close", json!({}));
    let closed = async {
        watcher.connection.flush().await;
        while watcher.connection.next().await.is_some() {}
    };
    let _ = tokio::time::timeout(Duration::from_secs(2), closed).await;
    watched
}

/// Ctrl-C, or a script's request to end. Either way the browser must not be left running.
async fn interruption() {
    #[cfg(unix)]
    if let Ok(mut terminate) =
        tokio::signal::unix::signal(tokio::signal::unix::SignalKind::terminate())
    {
        tokio::select! {
            _ = terminate.recv() => return,
            _ = tokio::signal::ctrl_c() => return,
        }
    }
    let _ = tokio::signal::ctrl_c().await;
}

impl Watcher<'_> {
    async fn run(&mut self, ready: impl FnOnce()) -> Result<(), Error> {
        let mut ready = Some(ready);
        let mut ticks = tokio::time::interval(Duration::from_millis(50));
        let mut interrupt = std::pin::pin!(interruption());
        while self.url.is_some() || !self.tabs.is_empty() {
            self.connection.flush().await;
            tokio::select! {
                message = self.connection.next() => match message {
                    Some(response @ Message { id: Some(id), .. }) => self.response(id, response)?,
                    Some(notice) => self.notice(notice)?,
                    None => break,
                },
                _ = ticks.tick() => self.tick()?,
                () = &mut interrupt => break,
            }
            if let Some(ready) = ready.take_if(|_| self.on_screen) {
                self.log.begin()?;
                ready();
            }
        }
        Ok(())
    }

    /// Commands are carried out in order, so none needs to be waited for.
    fn send(&mut self, session: &str, method: &str, params: Value) -> CallId {
        self.connection.queue(session, method, params)
    }

    fn hold_new_targets(&mut self, session: &str) {
        self.send(
            session,
            "Target.setAutoAttach",
            json!({"autoAttach": true, "waitForDebuggerOnStart": true, "flatten": true}),
        );
    }

    fn notice(&mut self, notice: Message) -> Result<(), Error> {
        let Message {
            method,
            session,
            mut params,
            ..
        } = notice;
        let tab = self.tabs.get(&session).cloned().unwrap_or_default();
        let subject = params["sessionId"].as_str().unwrap_or_default().to_owned();
        match method.as_str() {
            "Target.attachedToTarget" => self.attach(
                &subject,
                params["targetInfo"]["type"].as_str().unwrap_or_default(),
                tab,
            ),
            "Target.detachedFromTarget" => self
                .tabs
                .retain(|session, tab| *session != subject && *tab != subject),
            "Page.screencastFrame" => {
                self.send(
                    &session,
                    "Page.screencastFrameAck",
                    json!({"sessionId": params["sessionId"]}),
                );
                if let Value::String(picture) = params["data"].take() {
                    self.log.add_screen(
                        &tab,
                        params["metadata"]["timestamp"].as_f64().unwrap_or_else(now),
                        picture,
                    );
                }
            }
            "Page.loadEventFired" | "Page.domContentEventFired" => {
                self.refresh_at.insert(tab, now());
            }
            "Runtime.bindingCalled" if params["name"] == BINDING => {
                match serde_json::from_str::<Event>(params["payload"].as_str().unwrap_or_default())
                {
                    Ok(event) => {
                        self.refresh_at.insert(tab.clone(), now() + REFRESH);
                        self.log.add_event(&tab, event)?;
                    }
                    Err(error) => tracing::warn!("an event could not be recorded: {error}"),
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn attach(&mut self, session: &str, kind: &str, parent_tab: String) {
        if kind == "page" || kind == "iframe" {
            self.tabs.insert(
                session.into(),
                if kind == "page" {
                    session.into()
                } else {
                    parent_tab
                },
            );
            self.send(session, "Page.enable", json!({}));
            self.send(session, "Runtime.enable", json!({}));
            self.send(
                session,
                "Runtime.addBinding",
                json!({"name": BINDING, "executionContextName": WORLD}),
            );
            let script = json!({"source": include_str!("page.js"), "worldName": WORLD, "runImmediately": true});
            self.send(session, "Page.addScriptToEvaluateOnNewDocument", script);
            self.hold_new_targets(session);
        }
        if kind == "page" {
            let [width, height] = SCREEN;
            self.send(
                session,
                "Emulation.setDeviceMetricsOverride",
                json!({"width": width, "height": height, "deviceScaleFactor": 1, "mobile": false}),
            );
            self.send(
                session,
                "Page.startScreencast",
                json!({"format": "jpeg", "quality": QUALITY, "maxWidth": width, "maxHeight": height}),
            );
        }
        self.send(session, "Runtime.runIfWaitingForDebugger", json!({}));
        if let Some(url) = self.url.take_if(|_| kind == "page") {
            let call = self.send(session, "Page.navigate", json!({"url": url}));
            self.awaited.insert(call, Awaited::Opening);
        }
    }

    fn response(&mut self, call: CallId, response: Message) -> Result<(), Error> {
        let mut result = response.result;
        match self.awaited.remove(&call) {
            Some(Awaited::Opening) => {
                if let Some(problem) = response.error["message"]
                    .as_str()
                    .or(result["errorText"].as_str())
                {
                    return Err(Error::Network(format!(
                        "the page cannot be opened: {problem}"
                    )));
                }
                self.opened = true;
            }
            Some(Awaited::Picture { tab }) => match result.get_mut("data").map(Value::take) {
                // Dated by its arrival, so that it can never pass for older than it is.
                Some(Value::String(picture)) => {
                    self.log.add_screen(&tab, now(), picture);
                    self.on_screen = self.opened;
                }
                _ if !self.on_screen => drop(self.refresh_at.insert(tab, now() + REFRESH)),
                _ => {}
            },
            None => {}
        }
        Ok(())
    }

    fn tick(&mut self) -> Result<(), Error> {
        if self.opened && !self.on_screen {
            for tab in self.tabs.values() {
                self.refresh_at
                    .entry(tab.clone())
                    .or_insert(now() + ASK_AGAIN);
            }
        }
        let due: Vec<String> = self
            .refresh_at
            .extract_if(|_, at| *at <= now())
            .map(|(tab, _)| tab)
            .collect();
        for tab in due {
            let call = self.send(
                &tab,
                "Page.captureScreenshot",
                json!({"format": "jpeg", "quality": QUALITY}),
            );
            self.awaited.insert(call, Awaited::Picture { tab });
        }
        self.log.settle(now())
    }
}
