from django.apps import AppConfig


class RerankConfig(AppConfig):
    name = "rerank"
    verbose_name = "Knowledge"
    navigation = [
        {"section": section, "title": title, "icon": icon, "link": link, "order": order}
        for section, title, icon, link, order in (
            ("Assistant", "Knowledge", "menu_book", "admin:rerank_fact_changelist", 40),
            ("Assistant", "Memories", "psychology", "admin:rerank_memory_changelist", 50),
            ("Assistant", "Settings", "tune", "rerank:settings", 60),
            ("Assistant", "Compare rerankers", "scatter_plot", "rerank:compare", 70),
            ("Setup", "Model servers", "dns", "admin:rerank_modelserver_changelist", 20),
            ("Setup", "Reranker picks", "low_priority", "admin:rerank_picks_changelist", 25),
        )
    ]

    def ready(self) -> None:
        # Models cannot be imported before this point.
        from rerank.knowledge.writing import standing_context
        from voicelab.profiles.briefs.standing import register_standing_context

        register_standing_context(standing_context)
