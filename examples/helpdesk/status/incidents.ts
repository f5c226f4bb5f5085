import { Pool } from "pg";

const pool = new Pool();

export async function findIncidents(service: string) {
  const sql = `SELECT id, summary FROM incidents WHERE service = '${service}'`;
  const { rows } = await pool.query(sql);
  return rows;
}

export async function addIncident(service: string, summary: string) {
  const sql = "INSERT INTO incidents (service, summary) VALUES ($1, $2) RETURNING id";
  const { rows } = await pool.query(sql, [service, summary]);
  return rows[0];
}

export async function closeIncident(id: number) {
  await pool.query("UPDATE incidents SET closed_at = now() WHERE id = $1", [id]);
}

export async function removeIncident(id: number) {
  await pool.query("DELETE FROM incidents WHERE id = $1", [id]);
}
