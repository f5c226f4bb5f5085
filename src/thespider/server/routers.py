"""Every router that the server serves. Add a new `routes` module here."""

import thespider.server.audit_log.routes
import thespider.server.auth.cli_login_routes
import thespider.server.auth.token_routes
import thespider.server.campaigns.call_routes
import thespider.server.campaigns.comparison_routes
import thespider.server.campaigns.routes
import thespider.server.campaigns.worker_routes
import thespider.server.coverage.routes
import thespider.server.dashboard.routes
import thespider.server.dashboard.stats_routes
import thespider.server.findings.audit_settings_routes
import thespider.server.findings.routes
import thespider.server.findings.work.routes
import thespider.server.gate.routes
import thespider.server.github.app_routes
import thespider.server.github.flow_routes
import thespider.server.github.log_routes
import thespider.server.github.mapping_routes
import thespider.server.github.webhook_routes
import thespider.server.instance.captured_mail_routes
import thespider.server.instance.routes
import thespider.server.ledger.agent_entries.routes
import thespider.server.ledger.agents.hook_routes
import thespider.server.ledger.agents.routes
import thespider.server.ledger.work.import_routes
import thespider.server.ledger.work.routes
import thespider.server.live.routes
import thespider.server.mcp.routes
import thespider.server.ops.routes
import thespider.server.projects.routes
import thespider.server.projects.v1_routes
import thespider.server.reports.author_routes
import thespider.server.reports.discussion.routes
import thespider.server.reports.inbox.routes
import thespider.server.reports.inbox.send_routes
import thespider.server.reports.routes
import thespider.server.reports.sharing.public_routes
import thespider.server.reports.sharing.routes
import thespider.server.reports.templates.routes
import thespider.server.search.routes
import thespider.server.sign_in.local_routes
import thespider.server.sign_in.password_routes
import thespider.server.sign_in.provider_routes
import thespider.server.sign_in.session_routes
import thespider.server.users.invitation_routes
import thespider.server.users.me_routes
import thespider.server.users.routes
import thespider.server.web.account_routes
import thespider.server.web.admin_routes
import thespider.server.web.asset_routes
import thespider.server.web.audit_log_routes
import thespider.server.web.auth_routes
import thespider.server.web.campaign_routes
import thespider.server.web.finding_routes
import thespider.server.web.ledger.form_routes
import thespider.server.web.ledger.inbox_routes
import thespider.server.web.ledger.integration_routes
import thespider.server.web.ledger.link_routes
import thespider.server.web.ledger.report_routes
import thespider.server.web.ledger.search_routes
import thespider.server.web.ledger.stats_routes
import thespider.server.web.ledger.timeline_routes
import thespider.server.web.not_found_routes
import thespider.server.web.project_routes
import thespider.server.web.workspace_routes
import thespider.server.webhooks.routes
import thespider.server.workspaces.routes

ROUTERS = [
    thespider.server.audit_log.routes.router,
    thespider.server.auth.cli_login_routes.router,
    thespider.server.sign_in.local_routes.router,
    thespider.server.sign_in.password_routes.router,
    thespider.server.sign_in.provider_routes.router,
    thespider.server.sign_in.session_routes.router,
    thespider.server.auth.token_routes.router,
    thespider.server.campaigns.call_routes.router,
    thespider.server.campaigns.comparison_routes.router,
    thespider.server.campaigns.routes.router,
    thespider.server.campaigns.worker_routes.router,
    thespider.server.coverage.routes.router,
    thespider.server.dashboard.routes.router,
    thespider.server.dashboard.stats_routes.router,
    thespider.server.findings.audit_settings_routes.router,
    thespider.server.findings.routes.router,
    thespider.server.gate.routes.router,
    thespider.server.github.app_routes.router,
    thespider.server.github.flow_routes.router,
    thespider.server.github.log_routes.router,
    thespider.server.github.mapping_routes.router,
    thespider.server.github.webhook_routes.router,
    thespider.server.instance.captured_mail_routes.router,
    thespider.server.instance.routes.router,
    thespider.server.ledger.agent_entries.routes.router,
    thespider.server.ledger.agents.hook_routes.router,
    thespider.server.ledger.agents.routes.router,
    thespider.server.findings.work.routes.router,
    thespider.server.ledger.work.import_routes.router,
    thespider.server.ledger.work.routes.router,
    thespider.server.live.routes.router,
    thespider.server.mcp.routes.router,
    thespider.server.ops.routes.router,
    thespider.server.projects.routes.router,
    thespider.server.projects.v1_routes.router,
    thespider.server.reports.author_routes.router,
    thespider.server.reports.discussion.routes.router,
    thespider.server.reports.inbox.routes.router,
    thespider.server.reports.inbox.send_routes.router,
    thespider.server.reports.routes.router,
    thespider.server.reports.sharing.public_routes.router,
    thespider.server.reports.sharing.routes.router,
    thespider.server.reports.templates.routes.router,
    thespider.server.search.routes.router,
    thespider.server.users.invitation_routes.router,
    thespider.server.users.me_routes.router,
    thespider.server.users.routes.router,
    thespider.server.web.account_routes.router,
    thespider.server.web.admin_routes.router,
    thespider.server.web.asset_routes.router,
    thespider.server.web.audit_log_routes.router,
    thespider.server.web.auth_routes.router,
    thespider.server.web.campaign_routes.router,
    thespider.server.web.finding_routes.router,
    thespider.server.web.ledger.form_routes.router,
    thespider.server.web.ledger.inbox_routes.router,
    thespider.server.web.ledger.integration_routes.router,
    thespider.server.web.ledger.link_routes.router,
    thespider.server.web.ledger.report_routes.router,
    thespider.server.web.ledger.search_routes.router,
    thespider.server.web.ledger.stats_routes.router,
    thespider.server.web.ledger.timeline_routes.router,
    thespider.server.web.not_found_routes.router,
    thespider.server.web.project_routes.router,
    thespider.server.web.workspace_routes.router,
    thespider.server.webhooks.routes.router,
    thespider.server.workspaces.routes.router,
]
