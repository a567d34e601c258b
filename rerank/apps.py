from django.apps import AppConfig

from voicelab.web.sections import Section, Tab


class RerankConfig(AppConfig):
    name = "rerank"
    verbose_name = "Knowledge"
    navigation = [
        Tab(Section.ASSISTANT, 10, "Your assistant", "rerank:settings"),
        Tab(Section.ASSISTANT, 40, "Compare rerankers", "rerank:compare"),
        Tab(Section.KNOWLEDGE, 10, "Knowledge", "admin:rerank_fact_changelist", also=("/lab/knowledge/",)),
        Tab(Section.KNOWLEDGE, 20, "Memories", "admin:rerank_memory_changelist"),
        Tab(Section.SETTINGS, 20, "Model servers", "admin:rerank_modelserver_changelist"),
        Tab(Section.SETTINGS, 25, "Reranker picks", "admin:rerank_picks_changelist"),
    ]

    def ready(self) -> None:
        # Models cannot be imported before this point.
        from rerank.knowledge.writing import standing_context
        from voicelab.profiles.briefs.standing import register_standing_context

        register_standing_context(standing_context)
