// Each function sends one POST through a real client, and throws unless that is accepted.
import http from "node:http";
import https from "node:https";
import axios from "axios";
import * as undici from "undici";
import { checkStatus } from "./support.js";

export async function postWithFetch(url, options = {}) {
  const response = await fetch(url, { method: "POST", body: "{}", ...options });
  await response.text();
  return checkStatus(response.status);
}

export async function postWithUndici(url, options = {}) {
  const { statusCode, body } = await undici.request(url, { method: "POST", body: "{}", ...options });
  await body.dump();
  return checkStatus(statusCode);
}

export function postWithHttp(url, options = {}) {
  return new Promise((resolve, reject) => {
    (url.startsWith("https:") ? https : http)
      .request(url, { method: "POST", ...options }, (answer) =>
        answer.resume().on("end", () => resolve(answer.statusCode)),
      )
      .on("error", reject)
      .end("{}");
  }).then(checkStatus);
}

export async function postWithAxios(url, options = {}) {
  return (await axios.post(url, {}, { proxy: false, ...options })).status;
}

export const SENDERS = Object.entries({
  fetch: postWithFetch,
  undici: postWithUndici,
  "node:http": postWithHttp,
  axios: postWithAxios,
});
