# These rules have no output, so they always run: reports/ then always matches params.yaml.
rule report:
    """Run every study and write the report."""
    input:
        engine.outputs(),
    localrule: True
    threads: 1
    resources:
        mem_mb=1000,
        runtime=10,
    run:
        engine.publish()


# Each Snakefile makes `all` from `report`, and that does not carry `localrule` over.
localrules:
    all,


for study_name in engine.studies():

    rule:
        name:
            study_name
        input:
            engine.outputs(study_name),
        localrule: True
        threads: 1
        resources:
            mem_mb=1000,
            runtime=10,
        params:
            study=study_name,
        run:
            engine.publish(params.study)


onstart:
    engine.start()


onerror:
    engine.publish_despite_failures(log)
