import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium } from "playwright-core";

export function onPath(...names) {
  const folders = (process.env.PATH ?? "").split(delimiter);
  return folders.flatMap((folder) => names.map((name) => join(folder, name))).find(existsSync);
}

export const CHROMIUM = onPath("chromium", "chromium-browser");

export function launch() {
  if (!CHROMIUM) throw new Error("Chromium is not on the PATH.");
  return chromium.launch({ executablePath: CHROMIUM, args: ["--disable-lcd-text"] });
}

export async function signIn(page, url, token) {
  await page.goto(url);
  await page.getByLabel("Token").fill(token);
  await page.getByRole("button", { name: "Sign in" }).click();
  await page.getByRole("navigation").waitFor();
}

/** Waits until nothing on the page is still loading. */
export function loaded(page) {
  return page.locator(".skeleton").first().waitFor({ state: "detached" });
}
