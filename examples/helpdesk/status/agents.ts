import type { NextFunction, Request, Response } from "express";

// The helpdesk shows this report only to agents.
const AGENTS_ONLY = "http://127.0.0.1:8000/admin/report?formula=1";

export async function requireAgent(req: Request, res: Response, next: NextFunction) {
  const reply = await fetch(AGENTS_ONLY, { headers: { Authorization: req.headers.authorization ?? "" } });
  if (reply.ok) {
    next();
  } else {
    res.sendStatus(403);
  }
}
