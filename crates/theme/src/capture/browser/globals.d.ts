/** The window of the page that is being captured, with the constructors of its own realm. */
type PageWindow = Window & typeof globalThis & { navigation: EventTarget };

type NavigateEvent = Event & { hashChange: boolean; destination: { url: string; sameDocument: boolean } };

/** These three are part of `Tab::run_program`. */
type Traffic = { requests: number; scripts: number };
declare function askNetwork(question: "wait" | "forget"): void;
declare var onNetworkIdle: (traffic: Traffic) => void;

declare const scheduler: { postTask(task: () => void, options: { priority: "background" }): Promise<void> };
